import type { CopyEvidence } from "../../contract/operations/missing-fixes.js";
import type { Snapshot } from "../snapshot.js";
import { AppliedLines } from "./applied-lines.js";
import { BranchFiles } from "./branch-files.js";
import { Copies } from "./copies.js";

export interface Held {
  /** The revision's copy; undefined if only the lines are there. */
  id: number | undefined;
  how: CopyEvidence;
}

/** Tells which of some commits a revision already holds, from its own ancestors and theirs alone. */
export class Presence {
  readonly copies: Copies;
  /** undefined if the revision's code is not indexed. */
  readonly files: BranchFiles | undefined;
  readonly #snapshot: Snapshot;
  readonly #lines: AppliedLines | undefined;

  constructor(snapshot: Snapshot, commits: readonly number[]) {
    this.#snapshot = snapshot;
    this.copies = new Copies(snapshot.history, commits);
    this.files = snapshot.hasCode ? new BranchFiles(snapshot, this.copies.theirs) : undefined;
    this.#lines = this.files && new AppliedLines(snapshot.history.reader, this.files);
  }

  of(commit: number): Held | undefined {
    const copy = this.copies.inEffect(commit);
    if (copy) return copy;
    return this.#lines?.holds(this.copies.diffs.of(commit)) ? { id: undefined, how: "lines" } : undefined;
  }

  /**
   * As `of`, for commits that are to be applied together. One that takes back part of an earlier one looks present
   * only as long as that one is absent.
   */
  ofSeries(commits: readonly number[]): Map<number, Held> {
    const held = new Map<number, Held>();
    const toBeAdded = new Set<string>();
    const toBeRemoved = new Set<string>();
    for (const commit of commits.toSorted((a, b) => a - b)) {
      const diff = this.copies.diffs.of(commit);
      const linesOf = (side: "added" | "removed"): string[] =>
        diff.flatMap(({ change, hunks }) =>
          hunks.flatMap((hunk) => hunk[side].filter(Boolean).map((line) => `${change.path}\n${line}`)),
        );
      const [added, removed] = [linesOf("added"), linesOf("removed")];
      const takesBack = removed.some((line) => toBeAdded.has(line)) || added.some((line) => toBeRemoved.has(line));
      const found = this.of(commit);
      if (found && !(found.how === "lines" && takesBack)) {
        held.set(commit, found);
        continue;
      }
      for (const line of added) toBeAdded.add(line);
      for (const line of removed) toBeRemoved.add(line);
    }
    return held;
  }

  notes(): string[] {
    if (this.files) return [];
    const { index, revision } = this.#snapshot;
    const rev = index.names.tagOrHash(revision.sha);
    return [
      `The code at ${rev} is not indexed, so no lines were compared. ` +
        `Run \`faultline index ${index.location.name} --rev ${rev} --only code\`.`,
    ];
  }
}
