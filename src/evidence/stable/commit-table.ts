import { plainSubject } from "../../data/index/history/encoding.js";
import type { Change, HistoryReader, Link, StoredCommit } from "../../data/index/history/reader.js";
import { readUpstreamTrailers } from "../../parse/commit/mentions.js";

/** The tags that maintainers add to a subject when they apply a commit: `[2.2]`, `UPSTREAM:`, `(#1234)`. */
const SUBJECT_TAGS = /^(?:\[[^\]]*\]:?\s*|(?:UPSTREAM|BACKPORT|FROMGIT|FROMLIST):\s*)+|(?:\s*\(#\d+\))+$/g;
export const SHORTEST_HASH = 7;

export const bareSubject = (subject: string): string => plainSubject(subject.replace(SUBJECT_TAGS, ""));
export const sameHash = (one: string, other: string): boolean => one.startsWith(other) || other.startsWith(one);

/** The metadata that identifies a commit apart from its diff. */
export interface Header extends StoredCommit {
  message: string;
  bareSubject: string;
  /** The commits that its trailers say it is a backport of. */
  upstream: string[];
  links: Link[];
}

export function readHeaders(reader: HistoryReader, ids: readonly number[]): Header[] {
  const messages = new Map(reader.messages(ids).map(({ id, text }) => [id, text]));
  const linksBySource = new Map<number, Link[]>();
  for (const link of reader.linksFromAll(ids)) append(linksBySource, link.source, link);
  return reader.commits(ids).map((commit) => {
    const [message, links] = [messages.get(commit.id) ?? "", linksBySource.get(commit.id) ?? []];
    const marked = links.flatMap(({ kind, hash }) => (kind === "backport-of" && hash ? hash : []));
    const upstream = marked.length > 0 ? marked : readUpstreamTrailers(message);
    return { ...commit, message, bareSubject: bareSubject(commit.subject), upstream, links };
  });
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/**
 * A set of commits, indexed by what a backport keeps of its original: cited hash, subject, author date and diff size.
 */
export class CommitTable {
  readonly headers: Header[];
  readonly #reader: HistoryReader;
  readonly #byHash = new Map<string, Header[]>();
  readonly #bySubject = new Map<string, Header[]>();
  readonly #byAuthorDate = new Map<number, Header[]>();
  readonly #firstChanges = new Map<number, Change>();
  readonly #bySize = new Map<string, number[]>();

  constructor(reader: HistoryReader, ids: readonly number[]) {
    this.#reader = reader;
    const headers = readHeaders(reader, ids);
    this.headers = headers;
    for (const header of headers) {
      for (const hash of [header.sha, ...header.upstream]) append(this.#byHash, hash.slice(0, SHORTEST_HASH), header);
      append(this.#bySubject, header.bareSubject, header);
      append(this.#byAuthorDate, header.authorDate, header);
    }
    const firstChanges = ids.flatMap((id) => (reader.changeCount(id) > 0 ? (reader.graph.firstChanges[id] ?? []) : []));
    for (const change of reader.changes(firstChanges)) {
      append(this.#bySize, this.#sizeOf(change), change.commit);
      this.#firstChanges.set(change.commit, change);
    }
  }

  firstChangeOf(commit: number): Change | undefined {
    return this.#firstChanges.get(commit);
  }

  /** The commit with this hash, and those that are marked as its backports. */
  withHash(hash: string): Header[] {
    const near = this.#byHash.get(hash.slice(0, SHORTEST_HASH)) ?? [];
    return near.filter(({ sha, upstream }) => [sha, ...upstream].some((known) => sameHash(known, hash)));
  }

  withSubjectOrDateOf({ bareSubject, authorDate }: Header): Header[] {
    return [...new Set([...(this.#bySubject.get(bareSubject) ?? []), ...(this.#byAuthorDate.get(authorDate) ?? [])])];
  }

  /**
   * The commits that could have the same patch id as the commit whose first change is `first`, judging by that change's
   * size. With `reversed`, the commits that could be its revert.
   */
  withSizeOf(first: Change | undefined, reversed = false): number[] {
    const found = first ? this.#bySize.get(this.#sizeOf(first, reversed)) : undefined;
    return found?.filter((id) => id !== first?.commit) ?? [];
  }

  #sizeOf({ commit, path, oldPath, edits = [], functions }: Change, reversed = false): string {
    const counts = edits.map(({ oldCount, newCount }) => (reversed ? [newCount, oldCount] : [oldCount, newCount]));
    return `${this.#reader.changeCount(commit)} ${counts.join()} ${functions.join()} ${reversed ? oldPath : path}`;
  }
}
