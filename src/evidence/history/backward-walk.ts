import TinyQueue from "tinyqueue";
import type { Change } from "../../data/index/history/reader.js";
import type { RevisionHistory } from "./revision-history.js";
import { type FileVersion, lastChanges } from "./versions.js";

export interface Step<Cargo> {
  /** One file of one commit, against each parent. */
  changes: [Change, ...Change[]];
  cargo: Cargo;
}

/**
 * Carries something, such as line numbers, back through a file's versions. Children come before their parents,
 * so a version that several routes lead to is visited once, with their cargo joined.
 */
export class BackwardWalk<Cargo> implements Iterable<Step<Cargo>> {
  /** False once cargo was lost at a diff that was not read. */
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
