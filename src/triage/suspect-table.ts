import { type Features, type Ranker, scoreOf } from "../evidence/ranker.js";
import type { FunctionFeature } from "./features/names.js";
import type { Routine } from "./outlines.js";

interface Reason<Feature> {
  text: string;
  /** The features that the text describes. */
  features: readonly Feature[];
  strength: number;
}

/** A smaller gain of score changes a candidate's odds by under 2%. */
const LEAST_GAIN = 0.02;

/** What has been noticed about one function or commit. */
export class FeatureSet<Feature extends string = FunctionFeature> {
  readonly features: Features<Feature> = {};
  readonly #reasons = new Map<Feature, Reason<Feature>>();

  /** Keeps the largest value that a feature is given. */
  note(feature: Feature, value: number | boolean): void {
    if (Number(value) > (this.features[feature] ?? 0)) this.features[feature] = Number(value);
  }

  add(feature: Feature, value: number): void {
    if (value) this.features[feature] = (this.features[feature] ?? 0) + value;
  }

  /** Attaches a reason to some features. Of the reasons with the same first feature, the strongest is kept. */
  explain(features: readonly [Feature, ...Feature[]], strength: number, text: string): void {
    if (strength > (this.#reasons.get(features[0])?.strength ?? 0))
      this.#reasons.set(features[0], { text, features, strength });
  }

  /** The reasons whose features raise this candidate's score, the largest gain first. */
  reasons(ranker: Ranker): string[] {
    const score = scoreOf(ranker, this.features);
    const gainOf = ({ features }: Reason<Feature>): number =>
      score - scoreOf(ranker, { ...this.features, ...Object.fromEntries(features.map((name) => [name, 0])) });
    return [...this.#reasons.values()]
      .map((reason) => ({ text: reason.text, gain: gainOf(reason) }))
      .filter(({ gain }) => gain >= LEAST_GAIN)
      .sort((one, other) => other.gain - one.gain)
      .map(({ text }) => text);
  }
}

export class SuspectTable<Key = Routine, Feature extends string = FunctionFeature> extends Map<
  Key,
  FeatureSet<Feature>
> {
  /** The features of `key`, which becomes a candidate if it is not one yet. */
  of(key: Key): FeatureSet<Feature> {
    const featureSet = this.get(key) ?? new FeatureSet<Feature>();
    this.set(key, featureSet);
    return featureSet;
  }
}
