import { type Features, type Ranker, scoreOf } from "../evidence/ranker.js";

export type ChanceFeature = "always" | "share" | "firstScore";

/** Keeps the log-odds finite: a share nearer than this to 0 or 1 carries no more information. */
const SLACK = 1e-3;

export const rounded = (chance: number): number => Number(chance.toFixed(3));

/**
 * The inputs for estimating a suspect's chance of being right. Its share (softmax probability) only compares it with
 * the other candidates, all of which may be wrong, so the top candidate's raw score is an input too.
 */
export function chanceFeatures(share: number, firstScore: number): Features<ChanceFeature> {
  return { always: 1, share: Math.log((share + SLACK) / (1 - share + SLACK)), firstScore: firstScore / 10 };
}

/** The probability that a suspect is right, from a logistic regression on cases that the ranker had not seen. */
export function chanceOf(calibration: Ranker<ChanceFeature>, share: number, firstScore: number): number {
  return share > 0 ? 1 / (1 + Math.exp(-scoreOf(calibration, chanceFeatures(share, firstScore)))) : 0;
}

export const firstScoreOf = (ranker: Ranker, [first]: { features: Features }[]): number =>
  first ? scoreOf(ranker, first.features) : 0;
