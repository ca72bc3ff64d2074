import { counted } from "../../contract/wording.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import type { Sign } from "../../parse/commit/intent.js";
import type { Header } from "./commit-table.js";
import type { NamedCommit } from "./named-commits.js";
import type { Presence } from "./presence.js";
import type { Candidate, UpstreamCommits } from "./upstream-commits.js";

/** A commit that removes more lines than this is a rewrite, so its lines say nothing about where a bug is. */
const MOST_FAULTY_LINES = 200;
const FEWEST_FOR_HABIT = 5;

/** The facts about a commit that are available even when no upstream branch is given. */
export interface Described {
  header: Header;
  signs: Map<Sign, string>;
  named: NamedCommit[];
}

const VERBS: Record<NamedCommit["kind"], string> = { fixes: "fixes", reverts: "reverts", cites: "mentions" };

/** Puts into words why a revision needs a commit, and what speaks against it. */
export class Reasons {
  readonly #reader: HistoryReader;
  readonly #presence: Presence;

  constructor(reader: HistoryReader, presence: Presence) {
    this.#reader = reader;
    this.#presence = presence;
  }

  of({ header, signs, named }: Described): string[] {
    const isMarked = named.some(({ kind }) => kind !== "cites");
    const links = named.filter(({ kind, copy }) => kind !== "cites" || (copy && !isMarked));
    const isFix =
      isMarked || ["fix", "harm", "guard", "fault", "bodyFix", "bodyHarm"].some((sign) => signs.has(sign as Sign));
    const reverted = this.#presence.copies
      .of(header.id)
      .flatMap(({ id, revertedBy }) =>
        revertedBy === undefined ? [] : `was here as ${this.#short(id)}, which ${this.#short(revertedBy)} reverted`,
      );
    return [
      ...links.slice(0, 5).map(({ kind, id }) => `${VERBS[kind]} ${this.#cite(id)}, ${this.#standing(id)}`),
      ...messageReasons(signs, isMarked),
      ...(isFix ? this.#lineReasons(header.id, isMarked) : []),
      ...reverted,
    ];
  }

  /** Like `of`, plus the reasons that depend on the other upstream commits. */
  within(upstream: UpstreamCommits, candidate: Candidate): string[] {
    const { origins, withdrawnBy, takenSince } = candidate;
    const reasons = [...this.of(candidate), ...habitReasons(upstream, candidate)];
    const lacked = [...origins.added].filter(([id]) => upstream.candidates.has(id)).sort(([, a], [, b]) => b - a);
    const [first, ...others] = lacked.map(([id]) => id).filter((id) => !this.#presence.of(id));
    if (first !== undefined) {
      const more = others.length > 0 ? ` and ${counted(others.length, "other commit")}` : "";
      reasons.push(`builds on ${this.#cite(first)}${more}, which the revision lacks`);
    }
    if (withdrawnBy !== undefined) reasons.push(`was reverted upstream by ${this.#short(withdrawnBy)}`);
    // A commit that undoes this one is named here. It gets no row of its own, since the revision already matches its
    // result.
    const undoing = withdrawnBy ?? upstream.buildingOn(candidate.header.id).find((id) => this.#presence.of(id));
    if (undoing !== undefined && withdrawnBy === undefined)
      reasons.push(`is undone, at least in part, by ${this.#cite(undoing)}`);
    if (takenSince > 0) reasons.push(`was passed over: the branch has taken ${counted(takenSince, "later commit")}`);
    else if (upstream.taken.size > 0) reasons.push("is newer than all that the branch has taken");
    return reasons;
  }

  #lineReasons(commit: number, isMarked: boolean): string[] {
    const { files, copies, oldLines } = this.#presence;
    const diff = copies.diffs.of(commit).filter(({ change }) => change.oldBlob !== 0);
    const edits = diff.flatMap(({ change }) => change.edits ?? []);
    if (!files || edits.length === 0) return [];
    if (!diff.some(({ change }) => files.find(change.oldPath))) return ["changes only files that the revision lacks"];
    if (edits.reduce((sum, { oldCount }) => sum + oldCount, 0) > MOST_FAULTY_LINES) return [];

    let [changed, here] = [0, 0];
    const authors = new Map<number, number>();
    for (const { change, hunks } of diff) {
      const file = files.find(change.oldPath);
      const removed = hunks.flatMap(({ removed, oldStart }) =>
        removed.flatMap((text, at) => (/\w/.test(text) ? { text, line: oldStart + at } : [])),
      );
      const found = removed.filter(({ text }) => file && files.text(file).has(text)).map(({ line }) => line);
      [changed, here] = [changed + removed.length, here + found.length];
      if (isMarked) continue;
      for (const id of oldLines.blame(change.oldPath, change.oldBlob, found))
        authors.set(id, (authors.get(id) ?? 0) + 1);
    }
    if (changed === 0) return [];
    const all = changed === 1 ? "the line that it changes is here" : `all ${changed} lines that it changes are here`;
    const reasons = [here === changed ? all : `lines that it changes and that are here: ${here} of ${changed}`];
    const [author] = [...authors].sort(([a, one], [b, other]) => other - one || this.#newerFirst(a, b))[0] ?? [];
    const held = author === undefined ? undefined : this.#presence.of(author);
    if (author !== undefined && held)
      reasons.push(`changes lines from ${this.#cite(author)}, ${this.#standing(author)}`);
    return reasons;
  }

  #newerFirst(a: number, b: number): number {
    const { generations } = this.#reader.graph;
    return (generations[b] ?? 0) - (generations[a] ?? 0);
  }

  #standing(commit: number): string {
    const held = this.#presence.of(commit);
    if (!held) return "which the revision lacks";
    if (held.id === undefined) return "whose lines are here";
    return held.id === commit ? "which is here" : `which was backported as ${this.#short(held.id)}`;
  }

  #short(commit: number): string {
    return this.#presence.copies.header(commit).sha.slice(0, 12);
  }

  #cite(commit: number): string {
    return `${this.#short(commit)} ("${this.#presence.copies.header(commit).subject}")`;
  }
}

function messageReasons(signs: Map<Sign, string>, isMarked: boolean): string[] {
  const reasons: string[] = [];
  const say = (words: string | undefined, reason: (words: string) => string): void => {
    if (words) reasons.push(reason(words));
  };
  say(signs.get("stable") ?? signs.get("backport"), (words) => `its authors asked for a backport ("${words}")`);
  say(signs.get("security"), (words) => `speaks of security ("${words}")`);
  if (!isMarked) {
    const fix = signs.get("fix") ?? signs.get("fault") ?? signs.get("guard") ?? signs.get("bodyFix");
    say(fix, (words) => `reads as a fix ("${words}")`);
  }
  say(signs.get("harm") ?? signs.get("bodyHarm"), (words) => `names a failure ("${words}")`);
  say(signs.get("reported"), () => "answers a report");
  if (reasons.length > 0 || isMarked) return reasons;
  say(signs.get("build"), (words) => `is about the build ("${words}")`);
  return reasons.length > 0 ? reasons : ["does not read as a fix"];
}

/**
 * Names the subject prefix, file or author of this commit with the highest backport rate, if that rate is over half.
 */
function habitReasons({ habits }: UpstreamCommits, { traits, takenSince }: Candidate): string[] {
  const kinds = [
    ...traits.prefix.filter(Boolean).map((value) => ["prefix", value, `that start with "${value}:"`] as const),
    ...traits.file.map((value) => ["file", value, `to ${value}`] as const),
    ...traits.author.map((value) => ["author", value, `by ${value}`] as const),
  ];
  const [best] = kinds
    .map(([trait, value, words]) => ({ words, ...habits.tally(trait, value, takenSince > 0) }))
    .filter(({ taken, seen }) => seen >= FEWEST_FOR_HABIT && 2 * taken > seen)
    .sort((a, b) => b.taken / (b.seen + 2) - a.taken / (a.seen + 2));
  return best ? [`the branch took ${best.taken} of ${best.seen} other commits ${best.words}`] : [];
}
