import type { Candidate } from "../../src/evidence/stable/upstream-commits.js";

export const BASELINES: Record<string, (candidate: Candidate) => number> = {
  "words and size"({ header: { subject, message }, changes }) {
    const edits = changes.flatMap((change) => change.edits ?? []);
    const lines = edits.reduce((sum, { oldCount, newCount }) => sum + oldCount + newCount, 0);
    let score = -Math.log1p(lines) / 2;
    if (/\b(?:fix|avoid|prevent|correct|handle)/i.test(subject)) score += 2;
    if (/crash|panic|leak|overflow|deadlock|race|corrupt|use.after.free|null/i.test(message)) score += 1;
    if (/^fixes:/im.test(message)) score += 2;
    if (/^cc:.*stable/im.test(message)) score += 3;
    if (/\b(?:add|support|introduce|implement|refactor|rename|cleanup)\b/i.test(subject)) score -= 1;
    return score;
  },
  "newest first": ({ header }) => header.date,
};
