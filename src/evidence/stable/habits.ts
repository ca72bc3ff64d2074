/** The properties by which commits are grouped when counting how often a branch backports them. */
export const TRAITS = ["author", "prefix", "folder", "file", "word", "sign"] as const;
export type Trait = (typeof TRAITS)[number];
export type Traits = Record<Trait, string[]>;

/** Smooths the backport rate of each trait value with a prior of this many commits at the branch's overall rate. */
const PRIOR_COMMITS = 4;

export interface Tally {
  taken: number;
  seen: number;
}

const logOdds = (rate: number): number => Math.log(rate / (1 - rate));

/** Counts which kinds of upstream commit a branch has backported so far, and which it has skipped. */
export class Habits {
  readonly #all: Tally = { taken: 0, seen: 0 };
  readonly #tallies = new Map(TRAITS.map((trait) => [trait, new Map<string, Tally>()]));

  record(traits: Traits, taken: boolean): void {
    const add = (tally: Tally): Tally => Object.assign(tally, { taken: tally.taken + +taken, seen: tally.seen + 1 });
    add(this.#all);
    for (const [trait, tallies] of this.#tallies) {
      for (const value of traits[trait]) tallies.set(value, add(tallies.get(value) ?? { taken: 0, seen: 0 }));
    }
  }

  /**
   * The counts for one trait value. `passedOver` says that the commit being scored was counted too, and excludes it.
   */
  tally(trait: Trait, value: string, passedOver: boolean): Tally {
    const { taken = 0, seen = 0 } = this.#tallies.get(trait)?.get(value) ?? {};
    return { taken, seen: Math.max(seen - +passedOver, 0) };
  }

  /** How much likelier than average commits with these values were to be backported, as a mean log odds ratio. */
  leaning(trait: Trait, values: readonly string[], passedOver: boolean): number {
    if (this.#all.taken === 0 || values.length === 0) return 0;
    const overall = (this.#all.taken + 1) / (this.#all.seen + 2);
    let sum = 0;
    for (const value of values) {
      const { taken, seen } = this.tally(trait, value, passedOver);
      sum += logOdds((taken + PRIOR_COMMITS * overall) / (seen + PRIOR_COMMITS)) - logOdds(overall);
    }
    return sum / values.length;
  }
}
