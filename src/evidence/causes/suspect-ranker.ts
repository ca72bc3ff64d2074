import type { Ranker } from "../ranker.js";
export const SUSPECT_RANKER: Ranker = { weights: { wroteRemoved: [3], wroteAdjacent: [2] }, output: [] };
