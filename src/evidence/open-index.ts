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

// QuickLRU holds up to twice its `maxSize`, so up to twice these numbers are kept.
const KEPT_SNAPSHOTS = 4;
const KEPT_NAMES = 5000;

/** One repository's index, open for reading, with the caches that last between queries. */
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

  /** Drops the caches if an indexer has written to the database since the last call. */
  refresh(): void {
    const version = this.database.version();
    if (version === this.#version) return;
    this.#version = version;
    this.#names = undefined;
    this.#history = undefined;
    this.#snapshots.clear();
  }

  /** Returns a function that tells whether anything has been deleted from the index since this call. */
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

  /** Resolves a name to a commit in the live repository; undefined if the name is unknown or the repository is gone. */
  async currentCommit(rev: string): Promise<string | undefined> {
    if (this.names.withHash(rev)) return rev;
    const known = this.#resolved.get(rev);
    if (known?.stillHolds()) return known.sha;
    if (!existsSync(this.location.repositoryPath)) return undefined;
    const stillHolds = watchRef(this.location.repositoryPath, rev);
    // git exits on a name that it cannot resolve, such as `@{upstream}`, so a failure counts as an unknown name.
    const object = await this.#objects.read(`${rev}^{commit}`).catch(() => undefined);
    if (stillHolds) {
      // A short hash may start to resolve without any ref changing, so failed lookups are not cached.
      if (object) this.#resolved.set(rev, { sha: object.oid, stillHolds });
      await this.#objects.finish();
    }
    return object?.oid;
  }

  /** The snapshot of `rev`. The default is HEAD if indexed, or else the newest revision, as reported through `note`. */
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
