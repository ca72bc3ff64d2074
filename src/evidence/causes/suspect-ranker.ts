// Written by bench/history/introduced.ts, from the `Fixes:` tags of dpdk and ovs.
import type { Ranker } from "../ranker.js";

export const SUSPECT_RANKER: Ranker = {
  weights: {
    bias: [0],
    addedDroppedWords: [0.97],
    addedNewWords: [1.03],
    age: [-1.07],
    anyRemoved: [1.57],
    cleanedNear: [0],
    cleanedRemoved: [1.29],
    createdFile: [-0.51],
    fileCount: [0.44],
    isFix: [-0.45],
    linesAdded: [0.17],
    newest: [0.46],
    newestOfRemoved: [-0.03],
    oldestOfRemoved: [-0.24],
    removedNewWords: [0.87],
    rewrites: [-0.52],
    sameAuthor: [0.3],
    samePrefix: [0.22],
    sharedFiles: [0.18],
    strongest: [0.23],
    subjectOverlap: [2.34],
    wroteAdjacent: [1.07],
    wroteNear: [1.09],
    wroteRemoved: [0.99],
  },
  output: [],
};
