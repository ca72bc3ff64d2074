import type { CopyMatch } from "../../contract/operations/missing-fixes.js";
import type { Snapshot } from "../snapshot.js";
import { AppliedLines } from "./applied-lines.js";
import { BranchFiles } from "./branch-files.js";
import { Copies } from "./copies.js";
import { OldLines } from "./old-lines.js";

export interface Held {
  /** The revision's copy of the commit; undefined if only the commit's changed lines were found. */
  id: number | undefined;
  how: CopyMatch;
}

/** Tells which of the given commits a revision already contains. It reads only their ancestors and the revision's. */
export class Presence {
  readonly copies: Copies;
  /** undefined if the revision's code is not indexed. */
  readonly files: BranchFiles | undefined;
  readonly oldLines: OldLines;
  readonly #lines: AppliedLines | undefined;
  readonly #holdsLines = new Map<number, boolean>();

  constructor(snapshot: Snapshot, commits: readonly number[]) {
    this.copies = new Copies(snapshot.history, commits);
    this.files = snapshot.hasCode ? new BranchFiles(snapshot, this.copies.theirs) : undefined;
    this.oldLines = new OldLines(snapshot.history.reader, this.copies.theirs);
    this.#lines = this.files && new AppliedLines(this.files, this.oldLines);
  }

  of(commit: number): Held | undefined {
    const copy = this.copies.inEffect(commit);
    if (copy) return copy;
    const holds = this.#holdsLines.get(commit) ?? this.#lines?.holds(this.copies.diffs.of(commit)) ?? false;
    this.#holdsLines.set(commit, holds);
    return holds ? { id: undefined, how: "lines" } : undefined;
  }

  /**
   * Like `of`, for commits that will be applied together. A commit that undoes part of an earlier, missing one only
   * looks present because that one is missing, so it counts as missing too.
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
}

export function describeMissingCode({ hasCode, index, revision }: Snapshot): string[] {
  if (hasCode) return [];
  const rev = index.names.tagOrHash(revision.sha);
  const command = `faultline index ${index.location.name} --rev ${rev} --only code`;
  return [`The code at ${rev} is not indexed, so no lines were compared. Run \`${command}\`.`];
}
