import TinyQueue from "tinyqueue";
import { counted } from "../contract/wording.js";
import type { Bitmap } from "../data/index/bitmap.js";
import type { RevisionHistory } from "../evidence/history/revision-history.js";

import { type Outlines, type Routine, remembered } from "./outlines.js";
import { type FileChanges, isImport, readFileChanges, type Touch } from "./routine-changes.js";

const DAY = 86_400;
/** How many versions of a file are read: `DEEP` if the stacks point to it, and otherwise `SHALLOW`. */
export const DEEP = 1200;
const SHALLOW = 25;

/** The history before the revision, as one triage reads it. Nothing here can see a later commit. */
export class Past {
  readonly history: RevisionHistory;
  readonly #outlines: Outlines;
  /** The commits that are known to be free of the bug. */
  readonly #good: Bitmap | undefined;
  readonly #subjects = new Map<number, string>();
  readonly #files = new Map<string, FileChanges & { versions: number }>();

  constructor(history: RevisionHistory, outlines: Outlines, good: Bitmap | undefined) {
    this.history = history;
    this.#outlines = outlines;
    this.#good = good;
  }

  get hasGood(): boolean {
    return this.#good !== undefined;
  }

  mayBeGuilty(commit: number): boolean {
    return !this.#good?.has(commit);
  }

  file(path: string, versions = SHALLOW): FileChanges {
    const known = this.#files.get(path);
    if (known && known.versions >= versions) return known;
    const read = { ...readFileChanges(this.history, this.#outlines, path, versions), versions };
    this.#files.set(path, read);
    return read;
  }

  /** The changes to a function, newest first. */
  touches(routine: Routine, versions = SHALLOW): Touch[] {
    return this.file(routine.path, versions).touches.get(routine) ?? [];
  }

  /** The newest commits that are not known to be good, except merges and whole-tree imports. */
  latest(count: number): number[] {
    const { tip, reader, newerFirst } = this.history;
    const queue = new TinyQueue([tip], newerFirst);
    const seen = new Set([tip]);
    const found: number[] = [];
    for (let id = queue.pop(); id !== undefined && found.length < count; id = queue.pop()) {
      if (!this.mayBeGuilty(id)) continue;
      const parents = reader.graph.parents(id);
      if (parents.length === 1 && !isImport(this.history, id)) found.push(id);
      for (const parent of parents.filter((other) => !seen.has(other))) {
        seen.add(parent);
        queue.push(parent);
      }
    }
    return found;
  }

  subjectOf(commit: number): string {
    return remembered(this.#subjects, commit, () => this.history.reader.commit(commit).subject);
  }

  daysAgo(commit: number): number {
    const { dates } = this.history.reader.graph;
    return Math.max(0, (dates[this.history.tip] ?? 0) - (dates[commit] ?? 0)) / DAY;
  }

  /** How many generations of the commit graph lie between a commit and the revision. */
  stepsAgo(commit: number): number {
    const { generations } = this.history.reader.graph;
    return (generations[this.history.tip] ?? 0) - (generations[commit] ?? 0);
  }

  /** As in "9 days before this revision". */
  when(commit: number): string {
    const [days, steps] = [Math.round(this.daysAgo(commit)), this.stepsAgo(commit)];
    if (steps === 0) return "in this revision's own commit";
    const span =
      days >= 730 ? counted(Math.round(days / 365), "year") : days >= 1 ? counted(days, "day") : "less than a day";
    return `${span} before this revision`;
  }
}

/** A recency score: 1 at age 0, a half at age `half`, and falling towards 0. */
export const freshness = (age: number, half: number): number => 1 / (1 + age / half);
