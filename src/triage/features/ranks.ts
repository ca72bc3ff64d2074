import type { Candidates } from "../candidates.js";

/** Features whose scale differs from project to project, among frames and among the other candidates. */
const AMONG_FRAMES = ["frameSize", "age", "heat", "young", "fileHeat"];
const AMONG_OTHERS = ["sharesInAll", "writesMembers", "likeName", "changesWithSeeds", "age", "calls"];

/** Notes where each candidate stands among its peers: 1 for the first, a half for the fourth. */
export function noteRanks(candidates: Candidates): void {
  const all = [...candidates.values()];
  const groups = [
    { label: "FrameRank", names: AMONG_FRAMES, peers: all.filter(({ features }) => features.onStack) },
    {
      label: "Rank",
      names: AMONG_OTHERS,
      peers: all.filter(({ features }) => !features.onStack && features.fileOnStack),
    },
  ];
  for (const { label, names, peers } of groups) {
    for (const name of names) {
      const values = peers.map(({ features }) => features[name] ?? 0).sort((one, other) => other - one);
      for (const evidence of peers) {
        const value = evidence.features[name];
        if (value) evidence.note(name + label, 1 / Math.sqrt(1 + values.indexOf(value)));
      }
    }
  }
}
