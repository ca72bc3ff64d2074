import type { Features } from "./suspect-features.js";

/** Fitted by `bench/introduced.ts` to the `Fixes:` tags of DPDK and Open vSwitch. */
export const SUSPECT_WEIGHTS: Features = {
  wroteRemoved: 3,
  touchedRemoved: 1,
  wroteAdjacent: 2,
  wroteNear: 1,
  touchedNear: 0,
  anyRemoved: 0,
  newestOfRemoved: 0,
  oldestOfRemoved: 0,
  addedDroppedWords: 1,
  addedNewWords: 0,
  removedNewWords: 0,
  sharedFiles: 0,
  subjectOverlap: 1,
  isFix: 0,
  age: 0,
  fileCount: 0,
  linesAdded: 0,
  createdFile: 0,
};
