import { type FSWatcher, lstatSync, statfsSync, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { spellPath } from "../../contract/path-spelling.js";
import { stampAt } from "../file-stamp.js";
import { gitFoldersOf } from "./git-folders.js";
import { readIgnoredFolders, readStatus, type WorktreeStatus } from "./status.js";
import { watchRef } from "./watch-ref.js";
import { placeOf, unlessGone } from "./worktree-file.js";

/** The statfs magic numbers of the file systems that are watched. On others, inotify may miss another host's writes. */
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
/**
 * After this many events every watch is dropped, and git is asked again. Linux discards inotify events once 16,384 are
 * queued, Node does not report that, and all trees share the queue.
 */
const MOST_EVENTS = 8000;
/** inotify watches are limited per user, so a tree that is not queried for this long releases its watches. */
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

  /** The current status, which reflects every write that finished before this call. */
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
    // A write's inotify event is queued before the write returns. Yielding twice lets the event loop read the queue.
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
    // Once watches run out, every query asks git. Other failures, such as a deleted folder, may be temporary.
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
    // A change to a file that is already listed needs no new status, since every query rereads those files.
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
