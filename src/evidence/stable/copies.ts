import type { CopyMatch } from "../../contract/operations/missing-fixes.js";
import { Bitmap } from "../../data/index/bitmap.js";
import type { CommitGraph } from "../../data/index/history/graph.js";
import type { Link } from "../../data/index/history/reader.js";
import { describeCommit } from "../../parse/commit/words.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { append, bareSubject, CommitTable, type Header, readHeaders, SHORTEST_HASH, sameHash } from "./commit-table.js";
import { Diffs, withoutSpace } from "./diffs.js";

/** A commit may reach a stable branch before the mainline, so copies up to this much older are considered. */
const EARLIEST_COPY_SECONDS = 90 * 86_400;
/** Far more commits than any stable branch adds. It bounds the search when the revision is a mainline. */
const MOST_SEARCHED = 100_000;
const LEAST_OVERLAP = 0.5;
const LEAST_OVERLAP_IF_RETITLED = 0.8;
const SHORTEST_TELLING_BODY = 80;

/** A commit of the revision that makes the same change as another. */
export interface Copy {
  id: number;
  how: Exclude<CopyMatch, "lines">;
  revertedBy: number | undefined;
}

/** Finds a revision's copies (backports, cherry-picks) of some commits and their ancestors. No other branch is read. */
export class Copies {
  readonly diffs: Diffs;
  /** The commits that were asked about, and their ancestors. */
  readonly theirs: Bitmap;
  readonly #history: RevisionHistory;
  readonly #table: CommitTable;
  readonly #headers = new Map<number, Header>();
  /** The revision's reverts, by the start of the hash that they name, and by the subject in quotes. */
  readonly #reverts = new Map<string, Link[]>();
  readonly #found = new Map<number, Copy[]>();

  constructor(history: RevisionHistory, commits: readonly number[]) {
    const { reader, ancestors } = history;
    const { dates } = reader.graph;
    this.#history = history;
    this.diffs = new Diffs(reader);
    this.theirs = ancestorsOf(reader.graph, commits);
    // If the branch is merged into its upstream, a copy of one commit can be an ancestor of a later one. So recent
    // ancestors of `commits` are searched too.
    const oldest = commits.reduce((least, id) => Math.min(least, dates[id] ?? 0), Number.POSITIVE_INFINITY);
    const mayBeCopy = (id: number): boolean =>
      !this.theirs.has(id) || (dates[id] ?? 0) >= oldest - EARLIEST_COPY_SECONDS;
    this.#table = new CommitTable(reader, ancestors.toArray().filter(mayBeCopy).slice(-MOST_SEARCHED));
    for (const header of this.#table.headers) this.#headers.set(header.id, header);
    this.load(commits);
    for (const link of reader.linksOfKind("reverts").filter(({ source }) => ancestors.has(source))) {
      if (link.hash) append(this.#reverts, link.hash.slice(0, SHORTEST_HASH), link);
      if (link.subject) append(this.#reverts, `"${bareSubject(link.subject)}"`, link);
    }
  }

  /** Reads the headers of many commits in one go. */
  load(commits: readonly number[]): void {
    const unread = commits.filter((id) => !this.#headers.has(id));
    for (const header of readHeaders(this.#history.reader, unread)) this.#headers.set(header.id, header);
  }

  header(commit: number): Header {
    const header = this.#headers.get(commit) ?? (readHeaders(this.#history.reader, [commit])[0] as Header);
    this.#headers.set(commit, header);
    return header;
  }

  /** The commit itself if the revision contains it unreverted; otherwise its copies, the most certain match first. */
  of(commit: number): Copy[] {
    const copies = this.#found.get(commit) ?? this.#find(this.header(commit));
    this.#found.set(commit, copies);
    return copies;
  }

  /** A copy that has not been reverted. */
  inEffect(commit: number): Copy | undefined {
    return this.of(commit).find(({ revertedBy }) => revertedBy === undefined);
  }

  #find(original: Header): Copy[] {
    const found = new Map<number, Copy["how"]>();
    if (this.#history.ancestors.has(original.id)) {
      const revertedBy = this.#revertOf(original, original);
      if (revertedBy === undefined) return [{ id: original.id, how: "ancestor", revertedBy }];
      found.set(original.id, "ancestor");
    }
    const add = (how: Copy["how"], ids: number[]): void => {
      for (const id of ids) if (!found.has(id) && !this.#precedes(id, original.id)) found.set(id, how);
    };
    add("trailer", this.#byTrailer(original));
    add("patch-id", this.#byPatchId(original, found));
    const alike = this.#table.withSubjectOrDateOf(original).filter(({ id }) => !found.has(id));
    add(
      "author-subject",
      alike.filter((other) => this.#looksPicked(original, other)).map(({ id }) => id),
    );
    return [...found].map(([id, how]) => ({ id, how, revertedBy: this.#revertOf(this.header(id), original) }));
  }

  /**
   * Whether `id` is an ancestor of `commit`. An ancestor is never a copy, even if it was reverted and `commit` redoes
   * it.
   */
  #precedes(id: number, commit: number): boolean {
    return this.theirs.has(id) && this.#history.reader.graph.reaches(commit, id);
  }

  #byTrailer(original: Header): number[] {
    const { reader, ancestors } = this.#history;
    const marked = [original.sha, ...original.upstream].flatMap((hash) => this.#table.withHash(hash));
    // A revert may repeat the trailer of the backport that it undoes, so reverts are filtered out.
    const reverts = marked.flatMap((other) => this.#revertsNaming(other));
    const backports = marked.filter(({ id }) => !reverts.includes(id));
    const named = original.upstream.flatMap((hash) => reader.withHash(hash)).filter((id) => ancestors.has(id));
    return [...backports.map(({ id }) => id), ...named];
  }

  #byPatchId(original: Header, known: ReadonlyMap<number, unknown>): number[] {
    const sized = this.#table.withSizeOf(this.diffs.changesOf(original.id, 1)[0]).filter((id) => !known.has(id));
    const same = sized.filter((id) => this.diffs.samePatchId(id, original.id));
    return same.filter((id) => !this.#copiesAnother(this.header(id), original));
  }

  /**
   * Whether `other` looks like a cherry-pick of `original`. One matching field is not enough: people reuse a subject
   * such as "Fix a leak", and a script can give a whole series one date.
   */
  #looksPicked(original: Header, other: Header): boolean {
    const agreeing = [
      sameAuthor(original.author, other.author),
      original.bareSubject === other.bareSubject,
      original.authorDate === other.authorDate,
    ];
    const [author, subject, date] = agreeing;
    if (agreeing.filter(Boolean).length < 2 || this.#copiesAnother(other, original)) return false;
    const sharesFile = this.diffs.shareFileName(original.id, other.id);
    if (author && subject && date && sharesFile) return true;
    if (other.upstream.length > 0 && original.upstream.length === 0 && !date) return false;
    const body = bodyOf(original);
    if (subject && sharesFile && body.length >= SHORTEST_TELLING_BODY && bodyOf(other).includes(body)) return true;
    const overlap = this.diffs.overlap(original.id, other.id);
    return subject ? overlap > LEAST_OVERLAP : sharesFile && overlap > LEAST_OVERLAP_IF_RETITLED;
  }

  /**
   * Whether `copy` better matches another commit in `theirs` than `original`, such as an earlier one with its subject.
   */
  #copiesAnother(copy: Header, original: Header): boolean {
    const { reader } = this.#history;
    const isTwin = ({ bareSubject, authorDate }: Header): boolean =>
      bareSubject === copy.bareSubject && authorDate === copy.authorDate;
    const titled = reader.withSubject(copy.subject).filter(({ authorDate }) => authorDate === copy.authorDate);
    const rivals = [...copy.upstream.flatMap((hash) => reader.withHash(hash)), ...titled.map(({ id }) => id)];
    return rivals.some((id) => {
      if (id === original.id || id === copy.id || !this.theirs.has(id)) return false;
      const lead = this.diffs.overlap(id, copy.id) - this.diffs.overlap(original.id, copy.id);
      return lead > 0 || (lead === 0 && (!isTwin(original) || this.#precedes(id, original.id)));
    });
  }

  /** The commit of the revision that undoes a copy, by its message or by its diff, and is not undone in turn. */
  #revertOf(copy: Header, original: Header): number | undefined {
    const { reader, ancestors } = this.#history;
    const said = [...this.#revertsNaming(copy), ...(copy.id === original.id ? [] : this.#revertsNaming(original))];
    const opposite = this.#table
      .withSizeOf(this.#table.firstChangeOf(copy.id) ?? this.diffs.changesOf(copy.id, 1)[0], true)
      .filter((id) => id > copy.id && this.diffs.samePatchId(id, copy.id, true));
    return [...said, ...opposite].find((id) => {
      if (id <= copy.id || !ancestors.has(id) || !reader.graph.reaches(id, copy.id)) return false;
      return this.#revertOf(this.header(id), this.header(id)) === undefined;
    });
  }

  /**
   * The revision's reverts that name a commit by its own hash, its upstream hash or its subject. A backported revert
   * cites the upstream commit, whose hash the revision lacks.
   */
  #revertsNaming({ id, sha, upstream, bareSubject }: Header): number[] {
    const hashes = [sha, ...upstream];
    const byHash = hashes.flatMap((known) => this.#reverts.get(known.slice(0, SHORTEST_HASH)) ?? []);
    const bySubject = this.#reverts.get(`"${bareSubject}"`) ?? [];
    const links = [
      ...byHash.filter(({ hash }) => hashes.some((known) => sameHash(known, hash ?? ""))),
      // If the revert's hash is that of another commit in the revision, the subject matches only by coincidence.
      ...bySubject.filter(
        ({ hash }) => !hash || !this.#history.reader.withHash(hash).some((named) => this.#history.ancestors.has(named)),
      ),
    ];
    return links.map(({ source }) => source).filter((source) => source !== id);
  }
}

/** Authors match if the name or the address does, since people may change either. */
function sameAuthor(one: string, other: string): boolean {
  const partsOf = (author: string): string[] => author.toLowerCase().split(/\s*<|>/);
  const [ours, theirs] = [partsOf(one), partsOf(other)];
  return ours.some((part, at) => part !== "" && part === theirs[at]);
}

const bodyOf = ({ subject, message }: Header): string =>
  withoutSpace(describeCommit(subject, message, []).body).replaceAll("\n", "");

/** Like `graph.ancestors`, which takes its tips as arguments and would overflow the stack with this many. */
function ancestorsOf(graph: CommitGraph, tips: readonly number[]): Bitmap {
  const found = new Bitmap();
  graph.walk(tips, (id) => {
    const isNew = !found.has(id);
    found.add(id);
    return isNew;
  });
  return found;
}
