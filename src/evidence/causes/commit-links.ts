import type { LinkKind } from "../../contract/history-facts.js";
import type { Bitmap } from "../../data/index/bitmap.js";
import type { HistoryReader, Link } from "../../data/index/history/reader.js";

export interface ResolvedLink {
  kind: LinkKind;
  /** The commit at the other end. */
  id: number;
  by: "hash" | "subject";
}

/**
 * Resolves the links between commits (`Fixes:` tags, reverts, backports, citations) as if the index held only the
 * commits in `visible`.
 */
export class CommitLinks {
  readonly #reader: HistoryReader;
  readonly #visible: Pick<Bitmap, "has">;

  constructor(reader: HistoryReader, visible: Pick<Bitmap, "has">) {
    this.#reader = reader;
    this.#visible = visible;
  }

  /** The commits that this commit's message refers to. */
  from(commit: number): ResolvedLink[] {
    return this.resolve(this.#reader.linksFrom(commit));
  }

  resolve(links: readonly Link[]): ResolvedLink[] {
    return links.flatMap((link) => this.#resolve(link) ?? []);
  }

  /** The commits whose message names this one. */
  to(commit: number): ResolvedLink[] {
    const { sha, subject } = this.#reader.commit(commit);
    const hashes = [sha, ...this.#upstreamHashes(commit)];
    const links = [
      ...hashes.flatMap((hash) => this.#reader.linksToHash(hash)),
      ...this.#reader.linksToSubject(subject),
    ];
    const found = new Map<number, ResolvedLink>();
    for (const link of links) {
      const target = this.#visible.has(link.source) && !found.has(link.source) ? this.#resolve(link) : undefined;
      if (target?.id === commit) found.set(link.source, { ...target, id: link.source });
    }
    return [...found.values()];
  }

  /** A commit and its copies on other branches: backports and their upstream, marked as such or merely cherry-picked. */
  copies(commit: number): number[] {
    const copies = new Set([commit]);
    // Iterating a Set also visits entries added during the loop, so this finds copies of copies too.
    for (const id of copies) {
      const { sha, subject, author, authorDate } = this.#reader.commit(id);
      const upstream = this.#upstreamHashes(id);
      const picked = this.#reader
        .withSubject(subject)
        .filter((other) => other.author === author && other.authorDate === authorDate);
      const others = [
        ...upstream.flatMap((hash) => this.#reader.withHash(hash)),
        ...[sha, ...upstream].flatMap((hash) => this.#backportsOf(hash)),
        ...picked.flatMap((other) => (this.#onOneLine(id, other.id) ? [] : other.id)),
      ];
      for (const other of others) if (this.#visible.has(other)) copies.add(other);
    }
    return [...copies];
  }

  /** The commits that fix or revert a commit or any copy of it. */
  remedies(commit: number): ResolvedLink[] {
    return this.copies(commit).flatMap((copy) =>
      this.to(copy).filter(({ kind }) => kind === "fixes" || kind === "reverts"),
    );
  }

  /**
   * Whether a revision contains the commit or a copy of it, and has not reverted it. A revert can be reverted in turn.
   */
  inEffect(commit: number, revision: Bitmap): boolean {
    return this.copies(commit).some((copy) => revision.has(copy) && !this.#undone(copy, revision));
  }

  #undone(copy: number, revision: Bitmap): boolean {
    // A backported revert names the upstream commit, so the reverts of every copy are considered. A revert that
    // precedes this copy undid an earlier copy, and is ignored.
    const reverts = this.remedies(copy).filter(({ kind, id }) => kind === "reverts" && id > copy && revision.has(id));
    return reverts.some(({ id }) => this.#reader.graph.reaches(id, copy) && !this.#undone(id, revision));
  }

  /**
   * Whether two commits are the same, or one is an ancestor of the other and they change different files. A series can
   * repeat a subject within one second, whereas a real cherry-pick is on another branch.
   */
  #onOneLine(a: number, b: number): boolean {
    const paths = (id: number): string =>
      this.#reader
        .changesOf(id, 20)
        .map(({ path }) => path)
        .join();
    return a === b || (paths(a) !== paths(b) && this.#reader.graph.reaches(Math.max(a, b), Math.min(a, b)));
  }

  #upstreamHashes(commit: number): string[] {
    return this.#reader.linksFrom(commit).flatMap(({ kind, hash }) => (kind === "backport-of" && hash ? hash : []));
  }

  #backportsOf(hash: string): number[] {
    return this.#reader.linksToHash(hash).flatMap(({ kind, source }) => (kind === "backport-of" ? source : []));
  }

  #resolve({ source, kind, hash, subject }: Link): ResolvedLink | undefined {
    const usable = (id: number): boolean => id !== source && this.#visible.has(id);
    const named = hash ? this.#reader.withHash(hash).filter(usable) : [];
    if (named[0] !== undefined && named.length === 1) return { kind, id: named[0], by: "hash" };
    const quoted = subject
      ? this.#reader
          .withSubject(subject)
          .map(({ id }) => id)
          .filter(usable)
      : [];
    const [byHash, rival] = named.filter((id) => quoted.includes(id));
    if (byHash !== undefined && rival === undefined) return { kind, id: byHash, by: "hash" };
    if (kind === "backport-of") return undefined;

    // The hash identifies no single commit here, so look for a backport that cites it, then for the quoted subject.
    const marked = this.#nearestBefore(source, hash ? this.#backportsOf(hash).filter(usable) : []);
    if (marked !== undefined) return { kind, id: marked, by: "hash" };
    const titled = this.#nearestBefore(source, quoted);
    return titled === undefined ? undefined : { kind, id: titled, by: "subject" };
  }

  /** The nearest candidate among the ancestors of `source`. A sole candidate that is older need not be an ancestor. */
  #nearestBefore(source: number, candidates: number[]): number | undefined {
    const { graph } = this.#reader;
    const [only, other] = candidates;
    if (only !== undefined && other === undefined && (graph.dates[only] ?? 0) < (graph.dates[source] ?? 0)) return only;
    const nearestFirst = candidates.toSorted((a, b) => (graph.generations[b] ?? 0) - (graph.generations[a] ?? 0));
    return nearestFirst.find((id) => graph.reaches(source, id));
  }
}
