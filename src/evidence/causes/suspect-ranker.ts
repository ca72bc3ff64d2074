// Written by bench/history/introduced.ts, from the `Fixes:` tags of dpdk and ovs.
import type { Ranker } from "../ranker.js";

export const SUSPECT_RANKER: Ranker = {
  weights: {
    bias: [0, 0, 0, 0.12, 0],
    addedDroppedWords: [1.01, 0, 0, -0.2, 0],
    addedNewWords: [0.47, 0, 0, -0.14, 0],
    age: [-0.94, 0, 0, 0.32, -0.01],
    anyRemoved: [1.32, 0, 0, -0.01, 0],
    createdFile: [-0.14, 0, 0, 0.06, -0.01],
    fileCount: [0.52, 0, 0, 0, 0],
    isFix: [-0.7, 0, 0, -0.19, 0],
    linesAdded: [0.13, 0, 0, 0.19, -0.01],
    newest: [0.38, 0, 0, -0.11, 0.01],
    newestOfRemoved: [0.17, 0, 0, 0.04, 0],
    oldestOfRemoved: [-0.23, 0, 0, -0.22, 0],
    removedNewWords: [0.3, 0, 0, 0.08, 0],
    rewrites: [-0.58, 0, 0, 0.1, 0],
    sameAuthor: [0.03, 0, 0, -0.08, 0.01],
    samePrefix: [0.26, 0, 0, 0.02, 0.01],
    sharedFiles: [0.28, 0, 0, 0.07, 0],
    strongest: [0.22, 0, 0, -0.05, 0],
    subjectOverlap: [2.11, 0, 0, -0.15, 0],
    touchedNear: [0.05, 0, 0, -0.56, 0.01],
    touchedRemoved: [0.91, 0, 0, -0.58, 0],
    wroteAdjacent: [0.96, 0, 0, -0.44, 0],
    wroteNear: [0.67, 0, 0, -0.4, 0],
    wroteRemoved: [-0.15, 0, 0, -0.18, 0],
  },
  output: [0, 0, -0.97, -0.01],
};
