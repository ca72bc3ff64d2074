import type { Features } from "../evidence/ranker.js";
import type { Routine } from "./outlines.js";

/** A reason that a person can check, and how telling it is from 0 to 1. */
export interface Reason {
  text: string;
  weight: number;
}

/** What has been noticed about one function or commit. */
export class Evidence {
  readonly features: Features = {};
  readonly #reasons = new Map<string, Reason>();

  /** Keeps the largest value that a feature is given. */
  note(feature: string, value: number | boolean): void {
    if (Number(value) > (this.features[feature] ?? 0)) this.features[feature] = Number(value);
  }

  add(feature: string, value: number): void {
    if (value) this.features[feature] = (this.features[feature] ?? 0) + value;
  }

  /** Keeps the most telling reason of each topic. */
  explain(topic: string, weight: number, text: string): void {
    if (weight > (this.#reasons.get(topic)?.weight ?? 0)) this.#reasons.set(topic, { text, weight });
  }

  reasons(): string[] {
    return [...this.#reasons.values()].sort((one, other) => other.weight - one.weight).map(({ text }) => text);
  }
}

export class Candidates<Key = Routine> extends Map<Key, Evidence> {
  /** Makes it a candidate if it is not one yet. */
  of(key: Key): Evidence {
    const evidence = this.get(key) ?? new Evidence();
    this.set(key, evidence);
    return evidence;
  }
}
