import type { EditText } from "../../../data/index/history/reader.js";
import { touches } from "../../history/range-history.js";
import { counted, type Evidence } from "../candidates.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { remembered, wordsOf } from "../outlines.js";
import { freshness, type Past } from "../past.js";
import { isImport, type Touch } from "../routine-changes.js";
import type { Touched } from "./authorship.js";
import type { Seed } from "./stacks.js";

const SUBJECTS = {
  cleanup:
    /\b(?:clean ?-?ups?|typos?|spelling|whitespace|style|renam\w+|comments?|checkpatch|sparse|warnings?|unused|cosmetic|constify|treewide|trivial)\b/i,
  feature: /\b(?:add|adds|support|implement|introduce|new|allow|enable)\b/i,
  rework: /\b(?:convert|rework|refactor|rewrite|replace|use|switch|move|split|simplify|optimi[sz]e)\b/i,
  fix: /\bfix/i,
};
/** What faults are made of. A commit that adds more of one than it removes is likelier than one that only rewords. */
const HAZARDS = {
  addsAllocation: /alloc|dup\w*\(|_create\(|_new\(|clone/g,
  addsRelease: /free|destroy|release|unref|_put\(/g,
  addsLock: /lock\w*\(/g,
  addsExit: /\b(?:return|goto|continue|break)\b/g,
  addsPointer: /->/g,
};
const READ_TOUCHES = 5;
const NAMED_SEEDS = 8;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** What the compiler sees of some lines, near enough. */
function codeOf(lines: string[]): string {
  const kept = lines.filter((line) => !/^\s*\*(?:\s|\/|$)/.test(line)).map((line) => line.slice(0, 2000));
  return kept.map((line) => line.replace(/\/\*.*?(?:\*\/|$)|\/\/.*/g, "").replace(/\s+/g, "")).join("");
}
const changesCode = (edits: EditText[]): boolean =>
  codeOf(edits.flatMap(({ removed }) => removed)) !== codeOf(edits.flatMap(({ added }) => added));

/** Notes a commit's age, its size, and what its message has in common with the stacks. */
export function noteMessage(past: Past, seeds: Seed[], id: number, evidence: Evidence): void {
  const { reader } = past.history;
  const subject = past.subjectOf(id);
  evidence.note("fresh", freshness(past.daysAgo(id), 30));
  evidence.note("young", 1 - Math.log1p(past.daysAgo(id)) / 9);
  evidence.note("recent", freshness(past.daysAgo(id), 365));
  evidence.note("latest", freshness(past.stepsAgo(id), 10));
  evidence.note("files", Math.log(Math.max(1, reader.changeCount(id))) / 4);
  evidence.note("sweeping", reader.changeCount(id) > 2 * FOCUSED_FILES);
  for (const [name, pattern] of Object.entries(SUBJECTS)) evidence.note(name, pattern.test(subject));

  const message = reader.message(id);
  const words = new Set(wordsOf(subject));
  evidence.note("longMessage", Math.log1p(message.length / 200) / 2);
  for (const { routine, weight } of seeds.slice(0, NAMED_SEEDS)) {
    const own = wordsOf(routine.name);
    evidence.note("likeSubject", (Math.sqrt(weight) * own.filter((word) => words.has(word)).length) / (own.length + 1));
    if (routine.name.includes("_") && message.includes(routine.name)) evidence.note("namesFrame", Math.sqrt(weight));
  }
}

/** A commit that had one fault often has another. Only the revision's own history is asked. */
export function noteRemedies(past: Past, id: number, evidence: Evidence): void {
  const { reader, ancestors } = past.history;
  const links = reader.linksToHash(reader.commit(id).sha).filter(({ source }) => ancestors.has(source));
  const remedies = [...new Set(links.filter(({ kind }) => kind === "fixes").map(({ source }) => source))];
  evidence.note("remedied", Math.log1p(remedies.length) / 2);
  evidence.note("cited", Math.log1p(links.length - remedies.length) / 2);
  evidence.note("remedy", reader.linksFrom(id).some(({ kind }) => kind === "fixes"));
  if (remedies.length > 0) evidence.explain("remedied", 0.2, `has had ${counted(remedies.length, "follow-up")} with a Fixes: tag`);
}

/** Notes how much a commit wrote in all. */
export function noteExtent({ history }: Past, id: number, evidence: Evidence): void {
  const changes = history.reader.changesOf(id, 2 * FOCUSED_FILES);
  const edits = changes.flatMap((change) => change.edits ?? []);
  const [added, removed] = [sum(edits.map(({ newCount }) => newCount)), sum(edits.map(({ oldCount }) => oldCount))];
  evidence.note("added", Math.log1p(added) / 5);
  evidence.note("removed", Math.log1p(removed) / 5);
  evidence.note("mostlyAdds", added / (added + removed + 1));
  evidence.note("balanced", Math.min(added, removed) / Math.max(1, added, removed));
  evidence.note("smallEdits", edits.length / (added + removed + 1));
  evidence.note("addsFile", changes.some(({ oldBlob }) => oldBlob === 0));
  evidence.note("renames", changes.some(({ path, oldPath }) => path !== oldPath));
  evidence.note("changesHeader", changes.some(({ path }) => path.endsWith(".h")));
}

/** Notes what a commit did to the suspect functions. Returns whether it can have brought a fault at all. */
export function noteEdits(past: Past, seeds: Seed[], id: number, evidence: Evidence, touched: Touched): boolean {
  const { reader } = past.history;
  if (isImport(past.history, id)) {
    evidence.explain("import", 1, "is where this history starts: the fault may be older");
    return false;
  }
  const texts = new Map<number, EditText[]>();
  const editsOf = ({ change, range }: Touch): EditText[] =>
    remembered(texts, change.id, () => reader.editsWithText(change)).filter((edit) => touches(edit, range));
  const real = touched.slice(0, READ_TOUCHES).filter(({ touch }) => changesCode(editsOf(touch)));
  for (const { touch, suspect } of real) {
    const added = editsOf(touch).flatMap((edit) => edit.added);
    const removed = editsOf(touch).flatMap((edit) => edit.removed);
    const weight = Math.sqrt(suspect.share);
    evidence.note("editSize", (weight * Math.log1p(added.length + removed.length)) / 2);
    evidence.note("grows", (weight * Math.log1p(Math.max(0, added.length - removed.length))) / 2);
    for (const [name, pattern] of Object.entries(HAZARDS)) {
      const [now = 0, before = 0] = [added, removed].map((lines) => lines.join("\n").match(pattern)?.length ?? 0);
      evidence.note(name, weight * Math.log1p(Math.max(0, now - before)));
    }
    const frames = seeds.find(({ routine }) => routine === suspect.routine)?.frames ?? [];
    for (const callee of frames.flatMap(({ inner }) => inner?.function ?? [])) {
      const calls = (lines: string[]): number => lines.filter((line) => line.includes(`${callee}(`)).length;
      if (calls(added) <= calls(removed)) continue;
      evidence.note("addsCall", weight);
      evidence.explain("call", 0.8 * weight, `added the call from ${suspect.routine.name} to ${callee}`);
    }
  }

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
