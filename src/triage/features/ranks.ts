import type { FeatureSet, SuspectTable } from "../suspect-table.js";
import type { FunctionFeature } from "./names.js";

/** Features whose scale differs between projects, so they are also given as ranks: among frames, and among the rest. */
const AMONG_FRAMES = ["frameSize", "age", "heat", "young", "fileHeat"] as const;
const AMONG_OTHERS = ["sharesInAll", "writesMembers", "likeName", "changesWithSeeds", "age", "calls"] as const;

function noteRank(peers: FeatureSet[], feature: FunctionFeature, rank: FunctionFeature): void {
  const values = peers.map(({ features }) => features[feature] ?? 0).sort((one, other) => other - one);
  for (const featureSet of peers) {
    const value = featureSet.features[feature];
    if (value) featureSet.note(rank, 1 / Math.sqrt(1 + values.indexOf(value)));
  }
}

/** Notes where each candidate stands among its peers: 1 for the first, a half for the fourth. */
export function noteRanks(candidates: SuspectTable): void {
  const all = [...candidates.values()];
  const frames = all.filter(({ features }) => features.onStack);
  const others = all.filter(({ features }) => !features.onStack && features.fileOnStack);
  for (const feature of AMONG_FRAMES) noteRank(frames, feature, `${feature}FrameRank`);
  for (const feature of AMONG_OTHERS) noteRank(others, feature, `${feature}Rank`);
}
