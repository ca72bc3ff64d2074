import { type Features, type Ranker, scoreOf } from "../evidence/ranker.js";

export type ChanceFeature = "always" | "share" | "firstScore";

/** A share this near to 0 or 1 says no more than that. */
const SLACK = 1e-3;

export const rounded = (chance: number): number => Number(chance.toFixed(3));

/**
 * What a row's chance of being right depends on. Its share compares it only with its rivals, all of which may be
 * wrong, so the score of the list's first candidate counts too.
 */
export function chanceFeatures(share: number, firstScore: number): Features<ChanceFeature> {
  return { always: 1, share: Math.log((share + SLACK) / (1 - share + SLACK)), firstScore: firstScore / 10 };
}

/** From 0 to 1, by a logistic regression on cases that the ranker had not seen. */
export function chanceOf(calibration: Ranker<ChanceFeature>, share: number, firstScore: number): number {
  return share > 0 ? 1 / (1 + Math.exp(-scoreOf(calibration, chanceFeatures(share, firstScore)))) : 0;
}

export const firstScoreOf = (ranker: Ranker, [first]: { features: Features }[]): number =>
  first ? scoreOf(ranker, first.features) : 0;
