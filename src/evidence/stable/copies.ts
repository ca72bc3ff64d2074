import type { CopyEvidence } from "../../contract/operations/missing-fixes.js";
import { Bitmap } from "../../data/index/bitmap.js";
import type { CommitGraph } from "../../data/index/history/graph.js";
import { describeCommit } from "../../parse/commit/words.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { bareSubject, CommitTable, type Header, readHeaders, sameHash } from "./commit-table.js";
import { Diffs, withoutSpace } from "./diffs.js";

/** A commit may reach a stable branch some time before it reaches the mainline. */
const EARLIEST_COPY_SECONDS = 90 * 86_400;
const LEAST_OVERLAP = 0.5;
const SHORTEST_TELLING_BODY = 80;

/** A commit of the revision that makes the same change as another. */
export interface Copy {
  id: number;
  how: Exclude<CopyEvidence, "lines">;
  revertedBy: number | undefined;
}

/** Finds a revision's copies of some commits and of their ancestors. It reads no other branch. */
export class Copies {
  readonly diffs: Diffs;
  /** The commits that were asked about, and their ancestors. */
  readonly theirs: Bitmap;
  readonly #history: RevisionHistory;
  readonly #table: CommitTable;
  readonly #headers = new Map<number, Header>();
  readonly #found = new Map<number, Copy[]>();

  constructor(history: RevisionHistory, commits: readonly number[]) {
    const { reader, ancestors } = history;
    const { dates } = reader.graph;
    this.#history = history;
    this.diffs = new Diffs(reader);
    this.theirs = ancestorsOf(reader.graph, commits);
    // Where the branch is merged into its upstream, a copy of one commit is an ancestor of a later one.
    const oldest = commits.reduce((least, id) => Math.min(least, dates[id] ?? 0), Number.POSITIVE_INFINITY);
    const mayBeCopy = (id: number): boolean =>
      !this.theirs.has(id) || (dates[id] ?? 0) >= oldest - EARLIEST_COPY_SECONDS;
    this.#table = new CommitTable(reader, ancestors.toArray().filter(mayBeCopy));
    for (const header of readHeaders(reader, commits)) this.#headers.set(header.id, header);
  }

  header(commit: number): Header {
    const header = this.#headers.get(commit) ?? (readHeaders(this.#history.reader, [commit])[0] as Header);
    this.#headers.set(commit, header);
    return header;
  }

  /** The commit itself if the revision holds it, and its copies, the surest first. */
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
    const add = (how: Copy["how"], ids: number[]): void => {
      for (const id of ids) if (!found.has(id) && !this.#precedes(id, original.id)) found.set(id, how);
    };
    if (this.#history.ancestors.has(original.id)) found.set(original.id, "ancestor");
    add("trailer", this.#byTrailer(original));
    add("patch-id", this.#byPatchId(original));
    const alike = this.#table.withSubjectOrDateOf(original).filter(({ id }) => !found.has(id));
    add(
      "author-subject",
      alike.filter((other) => this.#looksPicked(original, other)).map(({ id }) => id),
    );
    return [...found].map(([id, how]) => ({ id, how, revertedBy: this.#revertOf(this.header(id), original) }));
  }

  /** What a commit was built on is not its copy, though a change that was reverted may be made again. */
  #precedes(id: number, commit: number): boolean {
    return this.theirs.has(id) && this.#history.reader.graph.reaches(commit, id);
  }

  #byTrailer(original: Header): number[] {
    const { reader, ancestors } = this.#history;
    const marked = [original.sha, ...original.upstream].flatMap((hash) => this.#table.withHash(hash));
    // A revert may repeat the trailer of the backport that it undoes.
    const backports = marked.filter((other) => !marked.some((undone) => reverts(other, undone)));
    const named = original.upstream.flatMap((hash) => reader.withHash(hash)).filter((id) => ancestors.has(id));
    return [...backports.map(({ id }) => id), ...named];
  }

  #byPatchId(original: Header): number[] {
    const sized = this.#table.withSizeOf(original.id);
    const patchId = sized.length > 0 ? this.diffs.patchId(original.id) : undefined;
    const same = sized.filter((id) => patchId !== undefined && this.diffs.patchId(id) === patchId);
    return same.filter((id) => !this.#copiesAnEarlier(this.header(id), original));
  }

  /** People repeat a subject such as "Fix a leak", and a script can give a whole series one date. */
  #looksPicked(original: Header, other: Header): boolean {
    const agreeing = [
      sameAuthor(original.author, other.author),
      original.bareSubject === other.bareSubject,
      original.authorDate === other.authorDate,
    ];
    const [author, subject, date] = agreeing;
    if (agreeing.filter(Boolean).length < 2 || this.#copiesAnEarlier(other, original)) return false;
    if (author && subject && date) return true;
    if (other.upstream.length > 0 && original.upstream.length === 0 && !date) return false;
    const body = bodyOf(original);
    if (subject && body.length >= SHORTEST_TELLING_BODY && bodyOf(other).includes(body)) return true;
    return this.diffs.overlap(original.id, other.id) > (subject ? LEAST_OVERLAP : 0.8);
  }

  /** Whether a commit is better explained as a copy of one of the original's ancestors, which is still in effect. */
  #copiesAnEarlier(copy: Header, original: Header): boolean {
    const { reader } = this.#history;
    const titled = reader.withSubject(copy.subject).filter(({ authorDate }) => authorDate === copy.authorDate);
    const rivals = [...copy.upstream.flatMap((hash) => reader.withHash(hash)), ...titled.map(({ id }) => id)];
    const isEarlier = (id: number): boolean => id !== original.id && id !== copy.id && this.#precedes(id, original.id);
    return rivals.some(
      (id) => isEarlier(id) && this.diffs.overlap(id, copy.id) >= this.diffs.overlap(original.id, copy.id),
    );
  }

  /** The commit of the revision that undoes a copy, by its message or by its diff, and is not undone in turn. */
  #revertOf(copy: Header, original: Header): number | undefined {
    const { reader, ancestors } = this.#history;
    const said = this.#revertsOfRevision(copy).filter((other) => reverts(other, copy) || reverts(other, original));
    const opposite = this.#table
      .withSizeOf(copy.id, true)
      .filter((id) => id > copy.id && this.diffs.patchId(id) === (this.diffs.patchId(copy.id, true) ?? ""));
    return [...said.map(({ id }) => id), ...opposite].find((id) => {
      if (id <= copy.id || !ancestors.has(id) || !reader.graph.reaches(id, copy.id)) return false;
      return this.#revertOf(this.header(id), this.header(id)) === undefined;
    });
  }

  /** The table lacks old commits that both sides share, so a revert of one of those is looked up. */
  #revertsOfRevision(copy: Header): Header[] {
    if (!this.theirs.has(copy.id)) return this.#table.reverts;
    const { reader } = this.#history;
    const links = [...reader.linksToHash(copy.sha), ...reader.linksToSubject(copy.subject)];
    return links.filter(({ kind }) => kind === "reverts").map(({ source }) => this.header(source));
  }
}

/** A revert that was backported names the upstream commit, by a hash that the revision lacks, and by its subject. */
function reverts({ id, links }: Header, target: Header): boolean {
  return links.some(({ kind, hash, subject }) => {
    if (kind !== "reverts" || id === target.id) return false;
    if (hash && [target.sha, ...target.upstream].some((known) => sameHash(known, hash))) return true;
    return subject !== null && bareSubject(subject) === target.bareSubject;
  });
}

/** By name or by address, as people change either. */
function sameAuthor(one: string, other: string): boolean {
  const partsOf = (author: string): string[] => author.toLowerCase().split(/\s*<|>/);
  const [ours, theirs] = [partsOf(one), partsOf(other)];
  return ours.some((part, at) => part !== "" && part === theirs[at]);
}

const bodyOf = ({ subject, message }: Header): string =>
  withoutSpace(describeCommit(subject, message, []).body).replaceAll("\n", "");

/** `graph.ancestors` takes its tips as arguments, and these may be more than a call can hold. */
function ancestorsOf(graph: CommitGraph, tips: readonly number[]): Bitmap {
  const found = new Bitmap();
  graph.walk(tips, (id) => {
    const isNew = !found.has(id);
    found.add(id);
    return isNew;
  });
  return found;
}
