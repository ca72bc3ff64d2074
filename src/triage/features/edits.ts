import type { EditText } from "../../data/index/history/reader.js";
import { touches } from "../../evidence/history/range-history.js";
import { CALL_EFFECTS } from "../../parse/source/call-effects.js";
import { replaceComments } from "../../parse/source/comments.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { type Outlines, remembered } from "../outlines.js";
import type { Past } from "../past.js";
import { isImport, type Touch } from "../routine-changes.js";
import type { FeatureSet } from "../suspect-table.js";
import type { Touched } from "./authorship.js";
import type { CommitFeature } from "./names.js";
import type { Seed } from "./stacks.js";

/** Constructs that bugs are often made of. A commit that adds or removes one is likelier than one that only rewords. */
const HAZARDS = [
  ["Allocation", (code: string) => countCalls(code, CALL_EFFECTS.allocates)],
  ["Release", (code: string) => countCalls(code, CALL_EFFECTS.frees) + countCalls(code, CALL_EFFECTS.unlinks)],
  ["Lock", (code: string) => countCalls(code, CALL_EFFECTS.locks)],
  ["Exit", (code: string) => code.match(/\b(?:return|goto|continue|break)\b/g)?.length ?? 0],
  ["Pointer", (code: string) => code.match(/->/g)?.length ?? 0],
] as const;
const CHANGED_SUSPECT = [
  "touchedScale",
  "claimScale",
  "linesScale",
  "touched",
  "touchedLast",
  "claim",
  "lines",
] as const;
const CALL = /\b\w+(?=\()/g;
const READ_TOUCHES = 5;

export const countCalls = (code: string, pattern: RegExp): number =>
  code.match(CALL)?.filter((name) => pattern.test(name)).length ?? 0;

/** The lines without their comments, approximately. */
export function codeOf(lines: string[]): string {
  const kept = lines.filter((line) => !/^\s*\*(?:\s|\/|$)/.test(line)).map((line) => line.slice(0, 2000));
  return kept.map((line) => replaceComments(line, () => "")).join("\n");
}
const tokensOf = (lines: string[]): string => codeOf(lines).replace(/\s+/g, "");
/**
 * Whether any edit changes more than comments and spacing. Each is judged alone, since swapping two statements is a
 * common cause of bugs.
 */
export const changesCode = (edits: EditText[]): boolean =>
  edits.some(({ added, removed }) => tokensOf(added) !== tokensOf(removed));

/** Notes what some edits did to one suspect function. */
function noteEdit(
  outlines: Outlines,
  seeds: Seed[],
  { routine, share }: Touched[number]["suspect"],
  edits: EditText[],
  featureSet: FeatureSet<CommitFeature>,
): void {
  const weight = Math.sqrt(share);
  const more = edits.reduce((sum, { added }) => sum + added.length, 0);
  const fewer = edits.reduce((sum, { removed }) => sum + removed.length, 0);
  featureSet.note("editSize", (weight * Math.log1p(more + fewer)) / 2);
  featureSet.note(more > fewer ? "grows" : "shrinks", (weight * Math.log1p(Math.abs(more - fewer))) / 2);
  const added = codeOf(edits.flatMap((edit) => edit.added));
  const removed = codeOf(edits.flatMap((edit) => edit.removed));
  for (const [name, count] of HAZARDS) {
    const gain = count(added) - count(removed);
    featureSet.note(`${gain > 0 ? "adds" : "drops"}${name}`, weight * Math.log1p(Math.abs(gain)));
  }

  const [now, before] = [new Set(added.match(CALL)), new Set(removed.match(CALL))];
  const frames = seeds.find((seed) => seed.routine === routine)?.frames ?? [];
  const callee = frames
    .flatMap(({ inner }) => inner?.function ?? [])
    .find((name) => now.has(name) && !before.has(name));
  if (callee) {
    featureSet.note("addsCall", weight);
    featureSet.explain(["addsCall"], weight, `added the call from ${routine.name} to ${callee}`);
  }
  // A removed call counts only if no new call replaced it, since then its work may be left undone.
  if ([...now].some((name) => !before.has(name))) return;
  const dropped = [...before].find(
    (name) => !now.has(name) && !routine.calls.has(name) && name !== routine.name && outlines.homesOf(name).length > 0,
  );
  if (dropped) {
    featureSet.note("dropsCall", weight);
    featureSet.explain(["dropsCall"], weight, `removed the call from ${routine.name} to ${dropped}`);
  }
}

/** Notes what a commit did to the suspect functions. If it cannot have introduced a bug at all, returns why. */
export function noteEdits(
  outlines: Outlines,
  past: Past,
  seeds: Seed[],
  id: number,
  featureSet: FeatureSet<CommitFeature>,
  touched: Touched,
): string | undefined {
  const { reader } = past.history;
  if (isImport(past.history, id)) return "is where this history starts: the fault may be older";
  const texts = new Map<number, EditText[]>();
  const editsOf = ({ change, range }: Touch): EditText[] =>
    remembered(texts, change.id, () => reader.editsWithText(change)).filter((edit) => touches(edit, range));
  const real = touched.slice(0, READ_TOUCHES).filter(({ touch }) => changesCode(editsOf(touch)));
  for (const { touch, suspect } of real) noteEdit(outlines, seeds, suspect, editsOf(touch), featureSet);

  if (real.length > 0) {
    const names = [...new Set(real.map(({ suspect }) => suspect.routine.name))].slice(0, 3);
    const deed = real.every(({ touch }) => touch.added) ? "added" : "changed";
    featureSet.explain(CHANGED_SUSPECT, 1, `${deed} ${names.join(", ")}`);
    return undefined;
  }
  if (featureSet.features.lines) featureSet.explain(CHANGED_SUSPECT, 1, "wrote lines that a suspect function has now");
  const mayChangeCode =
    reader.changeCount(id) > FOCUSED_FILES ||
    reader.commit(id).unread !== null ||
    reader.changesOf(id).some((change) => !change.edits?.length || changesCode(reader.editsWithText(change)));
  return mayChangeCode ? undefined : "changed only comments or spacing";
}
