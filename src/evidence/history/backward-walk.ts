import TinyQueue from "tinyqueue";
import type { Change } from "../../data/index/history/reader.js";
import type { RevisionHistory } from "./revision-history.js";
import { type FileVersion, lastChanges } from "./versions.js";

export interface Step<Cargo> {
  /** One commit's changes to the file, one for each parent. */
  changes: [Change, ...Change[]];
  cargo: Cargo;
}

/**
 * Carries data (the cargo), such as line numbers, back through a file's versions. Children are visited before their
 * parents, so a version that is reached by several paths is visited once, with the cargo of all the paths joined.
 */
export class BackwardWalk<Cargo> implements Iterable<Step<Cargo>> {
  /** False once the walk has dropped cargo because a diff is missing from the index. */
  whole = true;
  readonly #history: RevisionHistory;
  readonly #join: (one: Cargo, other: Cargo) => Cargo;
  readonly #queue = new TinyQueue<number>([], (a, b) => b - a);
  readonly #steps = new Map<number, Step<Cargo>>();

  constructor(history: RevisionHistory, join: (one: Cargo, other: Cargo) => Cargo) {
    this.#history = history;
    this.#join = join;
  }

  send(version: FileVersion, cargo: Cargo): void {
    const changes = lastChanges(this.#history, version);
    const [first, ...others] = changes;
    if (!first || changes.some(({ edits, oldBlob }) => !edits && oldBlob !== 0)) {
      this.whole = false;
      return;
    }
    const waiting = this.#steps.get(first.id);
    if (!waiting) this.#queue.push(first.id);
    this.#steps.set(first.id, {
      changes: [first, ...others],
      cargo: waiting ? this.#join(waiting.cargo, cargo) : cargo,
    });
  }

  *[Symbol.iterator](): Iterator<Step<Cargo>> {
    for (let key = this.#queue.pop(); key !== undefined; key = this.#queue.pop()) {
      const step = this.#steps.get(key) as Step<Cargo>;
      this.#steps.delete(key);
      yield step;
    }
  }
}
