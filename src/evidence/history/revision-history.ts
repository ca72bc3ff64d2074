import TinyQueue from "tinyqueue";
import { CallerError } from "../../contract/errors.js";
import type { Bitmap } from "../../data/index/bitmap.js";
import { describeShallowHistory } from "../../data/index/gaps.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import type { RevisionNames } from "../../data/index/revision-names.js";
import { shortRefName } from "../../data/index/revisions.js";

/**
 * The history as of one commit. Commits are identified by consecutive integers. `reader` sees every indexed commit, and
 * this class decides which of them a query may show.
 */
export class RevisionHistory {
  readonly reader: HistoryReader;
  readonly names: RevisionNames;
  readonly tip: number;
  /** The tip and its ancestors. */
  readonly ancestors: Bitmap;
  #everything: Bitmap | undefined;
  readonly #firstTags = new Map<boolean, { names: string[]; byCommit: Uint32Array }>();

  constructor(reader: HistoryReader, names: RevisionNames, tip: number) {
    this.reader = reader;
    this.names = names;
    this.tip = tip;
    this.ancestors = reader.graph.ancestors(tip);
  }

  /**
   * The commits that a query may show: the tip's ancestors or, with `all`, those reachable from any branch, tag or
   * indexed revision. A commit that was rebased away is in neither set.
   */
  visible(all: boolean): Bitmap {
    if (!all) return this.ancestors;
    const tips = (): number[] =>
      [...this.names.refs, ...this.names.revisions].flatMap(({ sha }) => this.idOf(sha) ?? []);
    this.#everything ??= this.reader.graph.ancestors(this.tip, ...tips());
    return this.#everything;
  }

  idOf(sha: string): number | undefined {
    return this.reader.withHash(sha).find((id) => id < this.reader.graph.size);
  }

  /**
   * The commit that a hash or a ref names. `current` is what the name resolves to in the repository, and overrides the
   * index. Without `all`, a commit outside the revision's history gives the same error as one that does not exist.
   */
  find(name: string, all: boolean, current?: string): number {
    const hash =
      current ?? this.names.recorded(name) ?? (/^[0-9a-f]{4,}$/i.test(name) ? name.toLowerCase() : undefined);
    const [id, other] = hash ? this.reader.withHash(hash).filter((found) => this.visible(all).has(found)) : [];
    if (other !== undefined)
      throw new CallerError("bad-input", `Several commits start with ${name}.`, "Give more digits.");
    if (id !== undefined) return id;
    const remedy = all
      ? "Check the hash, or index again after fetching it."
      : "Check the hash, or look beyond the revision with --all.";
    throw new CallerError(
      "not-found",
      `No commit "${name}" is in ${all ? "the index" : "this revision's history"}.`,
      remedy,
    );
  }

  /**
   * Orders by commit date, then children first, then hash. Unlike ids, none of these depends on what else is indexed.
   */
  readonly newerFirst = (a: number, b: number): number => {
    const { dates, generations } = this.reader.graph;
    const order = (dates[b] ?? 0) - (dates[a] ?? 0) || (generations[b] ?? 0) - (generations[a] ?? 0);
    return order || (a === b ? 0 : this.reader.commit(a).sha < this.reader.commit(b).sha ? -1 : 1);
  };

  /** Yields the commits newest first, sorting lazily. Reorders `ids` in place. */
  *newestFirst(ids: number[]): Generator<number> {
    // Ids ascend roughly with the date, so reversed they are nearly a heap already.
    const queue = new TinyQueue(ids.reverse(), this.newerFirst);
    for (let id = queue.pop(); id !== undefined; id = queue.pop()) yield id;
  }

  /** The oldest tag that contains a commit. Without `all`, only tags in the revision's history count. */
  firstTag(id: number, all: boolean): string | null {
    const tags = this.#firstTags.get(all) ?? this.#findFirstTags(all);
    this.#firstTags.set(all, tags);
    return tags.names[(tags.byCommit[id] ?? 0) - 1] ?? null;
  }

  #findFirstTags(all: boolean): { names: string[]; byCommit: Uint32Array } {
    const tags = this.names.refs.flatMap(({ name, sha }) => {
      const id = name.startsWith("refs/tags/") ? this.idOf(sha) : undefined;
      return id !== undefined && this.visible(all).has(id) ? { name: shortRefName(name), id } : [];
    });
    tags.sort((a, b) => this.newerFirst(b.id, a.id));
    const byCommit = new Uint32Array(this.reader.graph.size);
    for (const [at, tag] of tags.entries()) {
      this.reader.graph.walk([tag.id], (id) => {
        if (byCommit[id] !== 0) return false;
        byCommit[id] = at + 1;
        return true;
      });
    }
    return { names: tags.map(({ name }) => name), byCommit };
  }

  /** Caveats for every answer drawn from this history, such as that the clone is shallow. */
  notes(): string[] {
    return describeShallowHistory(this.reader.database);
  }
}
