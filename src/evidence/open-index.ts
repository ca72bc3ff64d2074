import { existsSync } from "node:fs";
import QuickLRU from "quick-lru";
import { ObjectReader } from "../data/git/object-reader.js";
import { watchRef } from "../data/git/watch-ref.js";
import type { IndexLocation } from "../data/index/catalog.js";
import { Database } from "../data/index/database.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { RevisionNames } from "../data/index/revision-names.js";
import { lastErasure, type Revision } from "../data/index/revisions.js";
import { Snapshot } from "./snapshot.js";

// The cache holds up to twice its size.
const KEPT_SNAPSHOTS = 4;
const KEPT_NAMES = 5000;

/** One repository's index, open for reading, with what is worth keeping between questions. */
export class OpenIndex {
  readonly location: IndexLocation;
  readonly database: Database;
  readonly #objects: ObjectReader;
  readonly #snapshots = new QuickLRU<string, Snapshot>({ maxSize: KEPT_SNAPSHOTS });
  readonly #resolved = new QuickLRU<string, { sha: string; stillHolds(): boolean }>({ maxSize: KEPT_NAMES });
  #version = -1;
  #names: RevisionNames | undefined;
  #history: HistoryReader | undefined;

  constructor(location: IndexLocation) {
    this.location = location;
    this.database = new Database(location.databaseFile, "read");
    this.#objects = new ObjectReader(location.repositoryPath, "headers");
  }

  /** Forgets what it has kept if an indexer has written since. */
  refresh(): void {
    const version = this.database.version();
    if (version === this.#version) return;
    this.#version = version;
    this.#names = undefined;
    this.#history = undefined;
    this.#snapshots.clear();
  }

  /** Returns a test of whether anything has been deleted since this call. */
  watchForErasure(): () => boolean {
    const before = lastErasure(this.database);
    return () => lastErasure(this.database) !== before;
  }

  get names(): RevisionNames {
    this.#names ??= new RevisionNames(this.database, this.location.name);
    return this.#names;
  }

  get history(): HistoryReader {
    this.#history ??= new HistoryReader(this.database);
    return this.#history;
  }

  /** The commit that a name stands for in the repository now; undefined if it has no such name, or is gone. */
  async currentCommit(rev: string): Promise<string | undefined> {
    if (this.names.withHash(rev)) return rev;
    const known = this.#resolved.get(rev);
    if (known?.stillHolds()) return known.sha;
    if (!existsSync(this.location.repositoryPath)) return undefined;
    const stillHolds = watchRef(this.location.repositoryPath, rev);
    // git ends on a name such as `@{upstream}` that it cannot work out.
    const object = await this.#objects.read(`${rev}^{commit}`).catch(() => undefined);
    if (stillHolds) {
      // A short hash may come to name a commit without any ref changing, so an unknown name is not remembered.
      if (object) this.#resolved.set(rev, { sha: object.oid, stillHolds });
      await this.#objects.finish();
    }
    return object?.oid;
  }

  /** The named revision; by default HEAD if that is indexed, else the newest, which `note` is told. */
  async snapshot(rev: string | undefined, note?: (text: string) => void): Promise<Snapshot> {
    const current = await this.currentCommit(rev ?? "HEAD");
    const { names } = this;
    const [newest] = names.revisions;
    if (rev !== undefined || !newest) return this.snapshotOf(names.find(rev ?? "HEAD", current));
    const head = names.withHash(current ?? names.recorded("HEAD"));
    if (current && !head)
      note?.(`HEAD is not indexed, so this is as of the newest revision that is: ${names.tagOrHash(newest.sha)}.`);
    return this.snapshotOf(head ?? newest);
  }

  snapshotOf(revision: Revision): Snapshot {
    const snapshot = this.#snapshots.get(revision.sha) ?? new Snapshot(this, revision);
    this.#snapshots.set(revision.sha, snapshot);
    return snapshot;
  }

  close(): void {
    this.#objects.close();
    this.database.close();
  }
}
