import type { EditText } from "../../data/index/history/reader.js";
import { touches } from "../../evidence/history/range-history.js";
import type { Evidence } from "../candidates.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { type Outlines, remembered } from "../outlines.js";
import type { Past } from "../past.js";
import { isImport, type Touch } from "../routine-changes.js";
import type { Touched } from "./authorship.js";
import type { Seed } from "./stacks.js";

/** What faults are made of. A commit that adds or drops one is likelier than one that only rewords. */
const HAZARDS = {
  Allocation: /alloc|dup\w{0,40}\(|_create\(|_new\(|clone/g,
  Release: /free|destroy|release|unref|remove|_del\b|_put\(/g,
  Lock: /lock\w{0,40}\(/g,
  Exit: /\b(?:return|goto|continue|break)\b/g,
  Pointer: /->/g,
};
const CALL = /\b\w+(?=\()/g;
const READ_TOUCHES = 5;

/** What the compiler sees of some lines, near enough. */
function codeOf(lines: string[]): string {
  const kept = lines.filter((line) => !/^\s*\*(?:\s|\/|$)/.test(line)).map((line) => line.slice(0, 2000));
  return kept.map((line) => line.replace(/\/\*.*?(?:\*\/|$)|\/\/.*/g, "")).join("\n");
}
const tokensOf = (lines: string[]): string => codeOf(lines).replace(/\s+/g, "");
/** Each edit is judged alone, since two statements that only swap places are a common cause of faults. */
const changesCode = (edits: EditText[]): boolean =>
  edits.some(({ added, removed }) => tokensOf(added) !== tokensOf(removed));

/** Notes what some edits did to one suspect function. */
function noteEdit(
  outlines: Outlines,
  seeds: Seed[],
  { routine, share }: Touched[number]["suspect"],
  edits: EditText[],
  evidence: Evidence,
): void {
  const weight = Math.sqrt(share);
  const more = edits.reduce((sum, { added }) => sum + added.length, 0);
  const fewer = edits.reduce((sum, { removed }) => sum + removed.length, 0);
  evidence.note("editSize", (weight * Math.log1p(more + fewer)) / 2);
  evidence.note(more > fewer ? "grows" : "shrinks", (weight * Math.log1p(Math.abs(more - fewer))) / 2);
  const added = codeOf(edits.flatMap((edit) => edit.added));
  const removed = codeOf(edits.flatMap((edit) => edit.removed));
  for (const [name, pattern] of Object.entries(HAZARDS)) {
    const gain = (added.match(pattern)?.length ?? 0) - (removed.match(pattern)?.length ?? 0);
    evidence.note(`${gain > 0 ? "adds" : "drops"}${name}`, weight * Math.log1p(Math.abs(gain)));
  }

  const [now, before] = [new Set(added.match(CALL)), new Set(removed.match(CALL))];
  const frames = seeds.find((seed) => seed.routine === routine)?.frames ?? [];
  const callee = frames
    .flatMap(({ inner }) => inner?.function ?? [])
    .find((name) => now.has(name) && !before.has(name));
  if (callee) {
    evidence.note("addsCall", weight);
    evidence.explain("call", 0.8 * weight, `added the call from ${routine.name} to ${callee}`);
  }
  // Where nothing took a call's place, what it did may now be left undone.
  if ([...now].some((name) => !before.has(name))) return;
  const dropped = [...before].find(
    (name) => !now.has(name) && !routine.calls.has(name) && name !== routine.name && outlines.homesOf(name).length > 0,
  );
  if (dropped) {
    evidence.note("dropsCall", weight);
    evidence.explain("call", 0.6 + 0.2 * weight, `removed the call from ${routine.name} to ${dropped}`);
  }
}

/** Notes what a commit did to the suspect functions. Returns whether it can have brought a fault at all. */
export function noteEdits(
  outlines: Outlines,
  past: Past,
  seeds: Seed[],
  id: number,
  evidence: Evidence,
  touched: Touched,
): boolean {
  const { reader } = past.history;
  if (isImport(past.history, id)) {
    evidence.explain("import", 1, "is where this history starts: the fault may be older");
    return false;
  }
  const texts = new Map<number, EditText[]>();
  const editsOf = ({ change, range }: Touch): EditText[] =>
    remembered(texts, change.id, () => reader.editsWithText(change)).filter((edit) => touches(edit, range));
  const real = touched.slice(0, READ_TOUCHES).filter(({ touch }) => changesCode(editsOf(touch)));
  for (const { touch, suspect } of real) noteEdit(outlines, seeds, suspect, editsOf(touch), evidence);

  evidence.explain("age", 0.5, `committed ${past.when(id)}`);
  const [first] = real;
  if (first) {
    const names = [...new Set(real.map(({ suspect }) => suspect.routine.name))].slice(0, 3);
    evidence.explain("touch", 1, `${real.every(({ touch }) => touch.added) ? "added" : "changed"} ${names.join(", ")}`);
    const [why] = first.suspect.evidence.reasons().filter((reason) => !reason.startsWith("changed"));
    if (why) evidence.explain("why", 0.1, `${names[0]}: ${why}`);
    return true;
  }
  if (evidence.features.lines) evidence.explain("touch", 0.9, "wrote lines that a suspect function has now");
  const mayChangeCode =
    reader.changeCount(id) > FOCUSED_FILES ||
    reader.commit(id).unread !== null ||
    reader.changesOf(id).some((change) => !change.edits?.length || changesCode(reader.editsWithText(change)));
  if (!mayChangeCode) evidence.explain("inert", 2, "changed only comments or spacing");
  return mayChangeCode;
}
