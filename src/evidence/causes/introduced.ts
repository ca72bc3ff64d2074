import type { QueryOutput } from "../../contract/queries.js";
import type { Handler } from "../context.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { mapPage, type PageRequest, pageOf } from "../paging.js";
import type { Snapshot } from "../snapshot.js";
import { type Fix, fixOfCommit, fixOfDiff } from "./fix-edits.js";
import { FEATURES, type Features, suspectFeatures } from "./suspect-features.js";
import { SUSPECT_WEIGHTS } from "./suspect-weights.js";

/** Each reason is given when its feature passes the threshold. */
const REASONS: readonly [keyof Features, number, string][] = [
  ["wroteRemoved", 0, "wrote lines that the fix removes"],
  ["touchedRemoved", 0, "was the last to touch lines that the fix removes"],
  ["wroteAdjacent", 0, "wrote a line next to an edit of the fix"],
  ["wroteNear", 0, "wrote lines within 8 of an edit of the fix"],
  ["touchedNear", 0, "was the last to touch lines within 8 of an edit of the fix"],
  ["addedDroppedWords", 0, "brought in names or values that the fix drops"],
  ["removedNewWords", 0, "removed names or values that the fix brings back"],
  ["subjectOverlap", 0.3, "its subject shares words with the fix's"],
];

export const introduced: Handler<"introduced"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  return answer(snapshot, fixOfCommit(snapshot.history, snapshot.history.find(input.sha, input.all)), input);
};

export const introducedByDiff: Handler<"introduced-diff"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  return answer(snapshot, fixOfDiff(snapshot, input.diff), input);
};

function answer(snapshot: Snapshot, fix: Fix, request: PageRequest): QueryOutput<"introduced"> {
  const { history } = snapshot;
  const suspects = rankSuspects(history, fix);
  const notes =
    suspects.length > 0 ? [] : ["The fix is a merge, only adds files, or changes lines whose history was not read."];
  return {
    ...mapPage(pageOf(suspects, request), ({ id, score, features }) => ({
      ...history.reader.summary(id),
      score,
      reasons: REASONS.flatMap(([feature, threshold, reason]) => (features[feature] > threshold ? reason : [])),
    })),
    ...snapshot.answer([...notes, ...history.notes()]),
  };
}

/** Best first. The scores add up to 1. */
function rankSuspects(history: RevisionHistory, fix: Fix): { id: number; score: number; features: Features }[] {
  const suspects = [...suspectFeatures(history, fix)].map(([id, features]) => {
    const odds = Math.exp(FEATURES.reduce((sum, name) => sum + SUSPECT_WEIGHTS[name] * features[name], 0));
    return { id, features, odds };
  });
  const total = suspects.reduce((sum, { odds }) => sum + odds, 0);
  suspects.sort((a, b) => b.odds - a.odds);
  return suspects.map(({ id, features, odds }) => ({ id, features, score: Math.round((1000 * odds) / total) / 1000 }));
}
