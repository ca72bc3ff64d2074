import { Bitmap } from "../bitmap.js";
import type { Database } from "../database.js";
import { VarintReader, type VarintWriter } from "../varint.js";

export interface GraphNode {
  date: number;
  wordCount: number;
  changeCount: number;
  parents: number[];
}

export function writeGraphNode(
  page: VarintWriter,
  id: number,
  { date, wordCount, changeCount, parents }: GraphNode,
): void {
  const values = [Math.min(Math.max(date || 0, 0), 2 ** 32 - 1), wordCount, changeCount, parents.length];
  for (const value of [...values, ...parents.map((parent) => id - parent)]) page.write(value);
}

export const countCommits = (database: Database): number =>
  database.value<number>("SELECT coalesce(max(id) + 1, 0) FROM commits") ?? 0;

/** The few numbers that queries need of every commit, in arrays by commit id. */
export class CommitGraph {
  readonly size: number;
  readonly dates: Uint32Array;
  /** The length of the longest path to a root: it depends on a commit's ancestors alone, unlike its id. */
  readonly generations: Uint32Array;
  readonly wordCounts: Uint32Array;
  /** The id of each commit's first change. Its changes end where the next commit's begin. */
  readonly firstChanges: Uint32Array;
  readonly #firstParents: Uint32Array;
  readonly #parents: Uint32Array;

  constructor(database: Database) {
    // The count comes first: pages that another process adds meanwhile are not read.
    this.size = countCommits(database);
    const bytes = Buffer.concat(database.column<Buffer>("SELECT data FROM graph_pages ORDER BY id"));
    this.dates = new Uint32Array(this.size);
    this.generations = new Uint32Array(this.size);
    this.wordCounts = new Uint32Array(this.size);
    this.firstChanges = new Uint32Array(this.size + 1);
    this.#firstParents = new Uint32Array(this.size + 1);
    this.#parents = new Uint32Array(Math.max(bytes.length - 4 * this.size, 0));

    const reader = new VarintReader(bytes);
    let edges = 0;
    for (let id = 0; id < this.size; id++) {
      this.dates[id] = reader.read();
      this.wordCounts[id] = reader.read();
      this.firstChanges[id + 1] = (this.firstChanges[id] ?? 0) + reader.read();
      let generation = 0;
      for (let left = reader.read(); left > 0; left--) {
        const parent = id - reader.read();
        this.#parents[edges++] = parent;
        generation = Math.max(generation, (this.generations[parent] ?? 0) + 1);
      }
      this.generations[id] = generation;
      this.#firstParents[id + 1] = edges;
    }
  }

  parents(id: number): number[] {
    return [...this.#parents.subarray(this.#firstParents[id], this.#firstParents[id + 1])];
  }

  /** Visits `tips` and their ancestors, going on from a commit only if `enter` returns true. */
  walk(tips: readonly number[], enter: (id: number) => boolean): void {
    const stack = [...tips];
    for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
      if (!enter(id)) continue;
      const end = this.#firstParents[id + 1] ?? 0;
      for (let edge = this.#firstParents[id] ?? 0; edge < end; edge++) stack.push(this.#parents[edge] ?? 0);
    }
  }

  /** The tips and all their ancestors. */
  ancestors(...tips: number[]): Bitmap {
    const found = new Bitmap(new Uint8Array((this.size >>> 3) + 1));
    this.walk(tips, (id) => {
      if (found.has(id)) return false;
      found.add(id);
      return true;
    });
    return found;
  }

  /** Whether `ancestor` is `descendant` or one of its ancestors. */
  reaches(descendant: number, ancestor: number): boolean {
    const floor = this.generations[ancestor] ?? 0;
    const seen = new Bitmap();
    let found = false;
    this.walk([descendant], (id) => {
      found ||= id === ancestor;
      if (found || id < ancestor || (this.generations[id] ?? 0) <= floor || seen.has(id - ancestor)) return false;
      seen.add(id - ancestor);
      return true;
    });
    return found;
  }

  /** The commits that have no child. */
  heads(): number[] {
    const withChild = Bitmap.of(this.#parents.subarray(0, this.#firstParents[this.size]));
    const heads: number[] = [];
    for (let id = 0; id < this.size; id++) if (!withChild.has(id)) heads.push(id);
    return heads;
  }

  commitOfChange(change: number): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.firstChanges[middle + 1] ?? 0) <= change) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
