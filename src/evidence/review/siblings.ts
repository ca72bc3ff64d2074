import type { Sibling } from "../../contract/operations/review.js";
import type { Snapshot } from "../snapshot.js";
import { type Found, linesOf } from "../symbols/definitions.js";
import { codeLinesOf, editsOf, findUnedited, shareAmong } from "./alike-code.js";
import { type ChangedDefinition, editsBetween, signatureOf } from "./changed-definitions.js";
import { type Relative, relativesOf } from "./relatives.js";

/** A related function that shares this fraction of its lines with the changed one is a near copy. */
const NEAR_COPY = 0.6;
const FEWEST_COPIED_LINES = 4;
const NEAR_LINES = 5;

const placeOf = ({ path, startLine, name }: Found): string => `${path}:${startLine}:${name}`;

/** Whether the change also edits this function near line `at`. If so, it is assumed to have got an equivalent edit. */
function isEditedNear({ before, current }: ChangedDefinition, at: number): boolean {
  return editsBetween(before?.lines ?? [], current.lines).some(
    ({ newStart, newCount }) => newStart - NEAR_LINES <= at && at < newStart + newCount + NEAR_LINES,
  );
}

/** A changed function's siblings: similar functions that did not get the same change, the most similar first. */
export function siblingsOf(
  snapshot: Snapshot,
  { before, after }: ChangedDefinition,
  changeOf: (found: Found) => ChangedDefinition | undefined,
): Sibling[] {
  if (!before || !after || (after.kind !== "function" && after.kind !== "macro")) return [];
  const old = codeLinesOf(before.lines);
  const edits = editsOf(old, codeLinesOf(after.lines));
  if (edits.length === 0) return [];
  const added = edits.flatMap((edit) => edit.added);

  const relations = new Map<string, Relative[]>();
  for (const relative of relativesOf(snapshot, after, edits)) {
    const place = placeOf(relative.found);
    if (place !== placeOf(after)) relations.set(place, [...(relations.get(place) ?? []), relative]);
  }
  const scored = [...relations.values()].flatMap((relatives) => {
    const { found } = relatives[0] as Relative;
    const reasons = [...new Set(relatives.flatMap(({ reason }) => reason ?? []))];
    const source = linesOf(snapshot, found.path, found.startLine, found.endLine);
    const lines = codeLinesOf(source);
    const likeness = Math.min(shareAmong(old, lines), shareAmong(lines, old));
    const isNearCopy = reasons.length > 0 && likeness >= NEAR_COPY && lines.length >= FEWEST_COPIED_LINES;
    const isClose = isNearCopy || relatives.some((relative) => relative.isClose);
    // The more closely the functions are related, the less matching code is required.
    const fewestNames = isClose ? 0 : reasons.length > 0 ? 2 : Number.POSITIVE_INFINITY;
    const own = changeOf(found);
    const unedited = edits
      .flatMap((edit) => findUnedited(edit, lines, fewestNames) ?? [])
      .filter(({ at }) => !own || !isEditedNear(own, at));
    const hasEdit = added.length > 0 && shareAmong(added, lines) === 1;
    // A stub for a function that is configured out needs to change only if the signature does.
    const isStub =
      found.name === after.name &&
      lines.every(({ names }) => names.every((name) => name === found.name || !/[a-z]/.test(name)));
    const isSpared = hasEdit || own !== undefined || (isStub && signatureOf(before) === signatureOf(after));
    if (unedited.length === 0 && (!isClose || isSpared)) return [];

    if (isNearCopy) reasons.push("is a near copy");
    if (unedited[0]) reasons.unshift("still has the code that was changed");
    const at =
      unedited[0]?.at ??
      Math.max(
        0,
        source.findIndex((line) => line.includes(found.name)),
      );
    const sibling = { name: found.name, path: found.path, line: found.startLine + at, text: source[at] ?? "", reasons };
    return {
      sibling,
      score: 2 * Math.sign(unedited.length) + unedited.length / edits.length + Number(isClose) + likeness,
    };
  });
  return scored.sort((one, other) => other.score - one.score).map(({ sibling }) => sibling);
}
