import { type FSWatcher, lstatSync, statfsSync, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { spellPath } from "../../contract/path-spelling.js";
import { stampAt } from "../file-stamp.js";
import { gitFoldersOf } from "./git-folders.js";
import { readIgnoredFolders, readStatus, type WorktreeStatus } from "./status.js";
import { watchRef } from "./watch-ref.js";
import { placeOf, unlessGone } from "./worktree-file.js";

/** By the numbers that statfs gives. On a network or a shared folder, inotify misses what another machine writes. */
const LOCAL_FILE_SYSTEMS = Object.values({
  ext4: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  zfs: 0x2fc12fc1,
  f2fs: 0xf2f52010,
  bcachefs: 0xca451a4e,
  tmpfs: 0x01021994,
  overlay: 0x794c7630,
});
/** Linux drops events once 16,384 are waiting, and Node does not say so. All trees share that queue. */
const MOST_EVENTS = 8000;
/** A user has only so many watches, so a tree that nobody asks about gives its own back. */
const IDLE_MS = 30 * 60_000;

const watched = new Set<WatchedWorktree>();
let events = 0;

/** The status of a working tree, for a process that asks again and again. git is asked only after a change. */
export class WatchedWorktree {
  readonly #home: string;
  readonly #top: string;
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #idle = setTimeout(() => this.close(), IDLE_MS).unref();
  /** Whether the watchers cover every folder that counts; undefined while there are none. */
  #covers: (() => boolean) | undefined;
  #canWatch = true;
  #known: { status: WorktreeStatus; paths: Set<string>; gitIndex: string | undefined } | undefined;
  #changed = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(home: string, top: string) {
    this.#home = home;
    this.#top = top;
  }

  /** It reflects every write that ended before this call. */
  status(): Promise<WorktreeStatus> {
    this.#idle.refresh();
    const status = this.#turn.then(() => this.#refresh());
    this.#turn = status.catch(() => {});
    return status;
  }

  close(): void {
    for (const watcher of this.#watchers.values()) watcher.close();
    this.#watchers.clear();
    this.#covers = undefined;
    watched.delete(this);
  }

  async #refresh(): Promise<WorktreeStatus> {
    // A write's event is queued before the write returns. Between these two, the event loop reads the queue.
    await setImmediate();
    await setImmediate();
    events = 0;
    const isCovered = this.#covers?.();
    const gitIndex = (): string | undefined => stampAt(`${gitFoldersOf(this.#top)?.own}/index`);
    if (isCovered && !this.#changed && this.#known && this.#known.gitIndex === gitIndex()) return this.#known.status;

    this.#known = undefined;
    if (!isCovered && this.#canWatch) await this.#watchAll().catch((error) => this.#giveUp(error));
    this.#changed = false;
    const stamp = gitIndex();
    const status = await readStatus(this.#home, this.#top);
    this.#known = { status, paths: new Set(status.paths), gitIndex: stamp };
    return status;
  }

  #giveUp({ code }: NodeJS.ErrnoException): void {
    this.close();
    // Without watches, each question asks git. Other failures, such as a folder that has just gone, may pass.
    if (code === "ENOSPC" || code === "EMFILE") this.#canWatch = false;
  }

  async #watchAll(): Promise<void> {
    this.close();
    this.#canWatch = process.platform === "linux" && LOCAL_FILE_SYSTEMS.includes(statfsSync(this.#top).type);
    const sameHead = watchRef(this.#top, "HEAD");
    if (!this.#canWatch || !sameHead) return;
    const rules = `${gitFoldersOf(this.#top)?.common}/info/exclude`;
    const stamp = stampAt(rules);
    this.#covers = () => sameHead() && stampAt(rules) === stamp;
    watched.add(this);
    const ignored = new Set(await readIgnoredFolders(this.#top));

    // Each folder is watched before it is read, so that none made meanwhile is missed.
    const folders = [""];
    for (const folder of folders) {
      if (!this.#covers) return;
      const place = placeOf(this.#top, folder);
      const watcher = watch(place, { persistent: false, encoding: "latin1" }, (_, name) => this.#notice(folder, name));
      this.#watchers.set(
        folder,
        watcher.on("error", () => this.close()),
      );
      const entries = await readdir(place, { withFileTypes: true, encoding: "latin1" });
      const paths = entries.flatMap((entry) =>
        entry.isDirectory() && entry.name !== ".git" ? folder + spellPath(entry.name) : [],
      );
      folders.push(...paths.flatMap((path) => (ignored.has(path) ? [] : `${path}/`)));
    }
  }

  #notice(folder: string, name: string | null): void {
    if (++events > MOST_EVENTS) for (const tree of watched) tree.close();
    if (name === ".git") return;
    const path = folder + spellPath(name ?? "");
    // A file that is already in the list is read anew by each question.
    if (!this.#known?.paths.has(path)) this.#changed = true;
    try {
      const isFolder =
        this.#watchers.has(`${path}/`) || unlessGone(() => lstatSync(placeOf(this.#top, path)))?.isDirectory();
      if (isFolder || name === ".gitignore") this.close();
    } catch {
      this.close();
    }
  }
}
