const FEWEST_RUNS = 3;
const MOST_RUNS = 1000;

export interface Tally {
  crashes: number;
  runs: number;
}

/**
 * Fisher's exact test. If the patch changed nothing, the crashes were as likely to fall on any runs, and all of them
 * falling on unpatched ones has a small chance. Unlike (1 - rate)^runs, this allows for the rate being an estimate.
 */
export function confidenceOf({ crashes, runs }: Tally, cleanRuns: number): number {
  let chance = 1;
  for (let index = 0; index < crashes; index++) chance *= (runs - index) / (runs + cleanRuns - index);
  return Math.floor((1 - chance) * 1e6 + 1e-6) / 1e6;
}

export function runsNeeded(baseline: Tally, confidence: number): number {
  let runs = FEWEST_RUNS;
  while (runs < MOST_RUNS && confidenceOf(baseline, runs) < confidence) runs++;
  return runs;
}

/**
 * Whether the baseline has enough runs. Three crashes give a usable rate. After the first crash the limit rises, as
 * more attempts cost less than the patched runs that they save.
 */
export function baselineIsSettled({ crashes, runs }: Tally, attempts: number): boolean {
  return crashes >= 3 || runs >= (crashes === 0 ? attempts : attempts * 6);
}

/**
 * The confidence that the nth patch for one crash must reach. At a fixed level, one of ten useless patches would often
 * pass by luck. So the error rates allowed to all later patches add up to that of the first.
 */
export function confidenceForPatch(nth: number, confidence: number): number {
  return nth === 1 ? confidence : 1 - (1 - confidence) / (nth * (nth - 1));
}

export const percent = (share: number): string => `${Math.floor(share * 1000 + 1e-6) / 10}%`;
