import type { Ranker } from "../ranker.js";

// Set by hand until bench/triage/fit.ts has run.
export const FUNCTION_RANKER: Ranker = {
  weights: {
    onStack: [2],
    seedWeight: [2],
    fileShare: [2],
    size: [1],
    frameSize: [1],
    heat: [1],
    shareOfHeat: [1],
    inlinedBetween: [2],
    callee: [1],
  },
  output: [],
};
export const COMMIT_RANKER: Ranker = {
  weights: { touchedScale: [4], lines: [3], young: [3], nearFrame: [2], cleanup: [-1] },
  output: [],
};
