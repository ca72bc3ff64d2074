import { posix } from "node:path";
import type { Change } from "../../data/index/history/reader.js";
import { prefixOf, readIntent, type Sign } from "../../parse/commit/intent.js";
import { termsOf } from "../../parse/commit/words.js";
import type { Snapshot } from "../snapshot.js";
import { append, type Header } from "./commit-table.js";
import { Habits, type Traits } from "./habits.js";
import { type Origins, traceOrigins } from "./line-origins.js";
import { type NamedCommit, namedCommits } from "./named-commits.js";
import { Presence } from "./presence.js";

const MOST_PATHS = 20;

/** An upstream commit of which the revision has no unreverted copy. */
export interface Candidate {
  header: Header;
  changes: readonly Change[];
  signs: Map<Sign, string>;
  traits: Traits;
  named: NamedCommit[];
  origins: Origins;
  /** How many later upstream commits the branch has backported. If there are any, this commit was skipped. */
  takenSince: number;
  /** The upstream commit that reverts this one and is not itself reverted. */
  withdrawnBy: number | undefined;
}

/** Upstream's commits since the revision forked from it. Only the ancestors of the two tips are consulted. */
export class UpstreamCommits {
  readonly presence: Presence;
  readonly habits = new Habits();
  /** The commits that the revision lacks, parents first. Merges are left out. */
  readonly candidates = new Map<number, Candidate>();
  /** The commits of which the revision has a copy. */
  readonly taken = new Set<number>();
  #builders: Map<number, number[]> | undefined;

  constructor(snapshot: Snapshot, upstream: number) {
    const { history } = snapshot;
    const { reader, ancestors } = history;
    const range = reader.graph
      .ancestors(upstream)
      .toArray()
      .filter((id) => !ancestors.has(id));
    this.presence = new Presence(snapshot, range);
    const { copies } = this.presence;
    const changes = copies.diffs.load(range);
    const origins = traceOrigins(changes);

    const newestFirst = range.filter((id) => reader.graph.parents(id).length < 2).sort(history.newerFirst);
    const absent = newestFirst.filter((id) => !copies.inEffect(id));
    const named = namedCommits(history, copies, absent);
    const found: Candidate[] = [];
    for (const id of newestFirst) {
      const header = copies.header(id);
      const signs = readIntent(header.subject, header.message);
      const traits = traitsOf(header, signs, changes.get(id) ?? []);
      const isTaken = copies.inEffect(id) !== undefined;
      if (isTaken) this.taken.add(id);
      if (this.taken.size > 0) this.habits.record(traits, isTaken);
      if (isTaken) continue;
      found.push({
        header,
        changes: changes.get(id) ?? [],
        signs,
        traits,
        named: named.get(id) ?? [],
        origins: origins.get(id) as Origins,
        takenSince: this.taken.size,
        withdrawnBy: undefined,
      });
    }
    for (const candidate of found.sort((a, b) => a.header.id - b.header.id)) {
      this.candidates.set(candidate.header.id, candidate);
    }
    this.#markWithdrawn();
  }

  /** The candidates that change lines which this commit added. */
  buildingOn(commit: number): number[] {
    if (!this.#builders) {
      this.#builders = new Map();
      for (const [id, { origins }] of this.candidates) {
        for (const origin of origins.added.keys()) append(this.#builders, origin, id);
      }
    }
    return this.#builders.get(commit) ?? [];
  }

  /** Sets `withdrawnBy`. Children are visited first, so that a revert that was itself reverted has no effect. */
  #markWithdrawn(): void {
    for (const { header, named, withdrawnBy } of [...this.candidates.values()].reverse()) {
      if (/\bpartial(?:ly)?\s+revert/i.test(header.message)) continue;
      for (const { kind, id } of named) {
        const target = kind === "reverts" && this.candidates.get(id);
        if (target && withdrawnBy === undefined) target.withdrawnBy = header.id;
      }
    }
  }
}

function traitsOf({ subject, author, links }: Header, signs: Map<Sign, string>, changes: readonly Change[]): Traits {
  const files = changes.slice(0, MOST_PATHS).map(({ path }) => path);
  return {
    author: [author.split(" <")[0] ?? author],
    prefix: [prefixOf(subject)],
    folder: [...new Set(files.map((path) => posix.dirname(path)))],
    file: files,
    word: [...new Set(termsOf(subject))],
    sign: [...signs.keys(), links.some(({ kind }) => kind === "fixes") ? "tagged" : "untagged"],
  };
}
