import type { QueryOutput } from "../../contract/queries.js";
import type { Handler } from "../context.js";
import { mapPage, type PageRequest, pageOf } from "../paging.js";
import { rank } from "../ranker.js";
import type { Snapshot } from "../snapshot.js";
import { type Fix, fixOfCommit, fixOfDiff, MOST_FILES } from "./fix-edits.js";
import { type Features, suspectFeatures } from "./suspect-features.js";
import { SUSPECT_RANKER } from "./suspect-ranker.js";

/** Each reason is given when its feature passes the threshold. */
const REASONS: readonly [keyof Features, number, string][] = [
  ["wroteRemoved", 0, "wrote lines that the fix removes"],
  ["cleanedRemoved", 0, "moved, renamed or reformatted lines that the fix removes"],
  ["wroteAdjacent", 0, "wrote a line next to an edit of the fix"],
  ["wroteNear", 0, "wrote lines within 8 of an edit of the fix"],
  ["cleanedNear", 0, "moved, renamed or reformatted lines within 8 of an edit of the fix"],
  ["addedDroppedWords", 0, "brought in names or values that the fix drops"],
  ["removedNewWords", 0, "removed names or values that the fix brings back"],
  ["subjectOverlap", 0.3, "its subject shares words with the fix's"],
];

export const introduced: Handler<"introduced"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  return answer(snapshot, fixOfCommit(snapshot.history, await snapshot.findCommit(input.sha, input.all)), input);
};

export const introducedByDiff: Handler<"introduced-diff"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  return answer(snapshot, fixOfDiff(snapshot, input.diff), input);
};

function answer(snapshot: Snapshot, fix: Fix, request: PageRequest): QueryOutput<"introduced"> {
  const { history } = snapshot;
  const suspects = rank(
    SUSPECT_RANKER,
    [...suspectFeatures(history, fix)].map(([id, features]) => ({ id, features })),
  );
  const notes =
    suspects.length > 0 ? [] : ["The fix is a merge, only adds files, or changes lines whose history was not read."];
  if (fix.isCut) notes.push(`Only the first ${MOST_FILES} files of the fix were read.`);
  return {
    ...mapPage(pageOf(suspects, request), ({ id, share, features }) => ({
      ...history.reader.summary(id),
      score: Math.round(1000 * share) / 1000,
      reasons: REASONS.flatMap(([feature, threshold, reason]) => (features[feature] > threshold ? reason : [])),
    })),
    ...snapshot.answer([...notes, ...history.notes()]),
  };
}
