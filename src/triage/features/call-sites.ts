import type { Crash } from "../../contract/crash.js";
import { CALL_EFFECTS } from "../../parse/source/call-effects.js";
import type { BoundFrame } from "../bind-frames.js";
import type { Outlines, Routine } from "../outlines.js";
import type { FeatureSet, SuspectTable } from "../suspect-table.js";
import type { Seed } from "./stacks.js";
import { familyOf } from "./traits.js";

const READ_SEEDS = 20;
/** The most lines that are read of a function's signature, or of one statement. */
const LONGEST_STATEMENT = 5;
/** A crash within this many bytes of a function's start is taken to be at its first use of an argument. */
const FIRST_BYTES = 0x30;
const VARIABLE = /(?<![\w.>"])[a-z_]\w*\b(?!\s*\()/g;
const KEYWORDS = new Set(["return", "if", "else", "struct", "const", "int", "void", "unsigned", "true", "false"]);

function textUntil(lines: string[], start: number, end: RegExp): string {
  const some = lines.slice(start, start + LONGEST_STATEMENT);
  return some.slice(0, some.findIndex((line) => end.test(line)) + 1 || undefined).join(" ");
}

/** Notes what a call passes. A function that only forwards its own parameters is seldom the one that corrupted them. */
function noteArguments(lines: string[], { routine, line = 0, inner }: BoundFrame, featureSet: FeatureSet): void {
  const parameters = new Set(textUntil(lines, 0, /\{/).match(/\w+(?=\s*[,)[])/g));
  const statement = textUntil(lines, line - routine.startLine, /[;{]/);
  const used = statement.slice(Math.max(0, inner ? statement.indexOf(inner.function) : 0));
  const variables = (used.match(VARIABLE) ?? []).filter((name) => !KEYWORDS.has(name));
  const locals = variables.filter((name) => !parameters.has(name));
  featureSet.note("passesParameters", variables.length > 0 && locals.length === 0 && !used.includes("->"));
  featureSet.note("passesLocals", locals.length / Math.max(1, variables.length));
  featureSet.note(
    "passesOwnStack",
    locals.some((name) => new RegExp(`&${name}\\b(?!->)`).test(used)),
  );
  featureSet.note("tailCall", /^\s*return\b/.test(statement));
}

function lastCall(
  { references }: Routine,
  before: number,
  pattern: RegExp,
): { name: string; line: number } | undefined {
  return references.findLast(({ kind, name, line }) => kind === "call" && line < before && pattern.test(name));
}

/**
 * Notes what each frame's function was doing at its line: what it passed, which lock it held, and what it had freed.
 */
export function noteCallSites(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: SuspectTable): void {
  const family = familyOf(crash);
  const [top] = crash.frames;
  const crashedEarly = family === "pointer" && (top?.offset ?? FIRST_BYTES) < FIRST_BYTES;
  for (const { routine, frames } of seeds.slice(0, READ_SEEDS)) {
    const featureSet = candidates.of(routine);
    for (const found of frames.filter(({ part }) => part === "frames")) {
      const { line, exact, inner, frame } = found;
      featureSet.note("crashedEarly", crashedEarly && frame === top);
      featureSet.note("calleeCrashedEarly", crashedEarly && inner === top);
      if (line === undefined) continue;
      const isSure = exact || (inner !== undefined && routine.calls.has(inner.function));
      if (isSure) noteArguments(outlines.linesOf(routine), found, featureSet);

      const lock = lastCall(routine, line, CALL_EFFECTS.locks);
      if (lock && lock.line > (lastCall(routine, line, CALL_EFFECTS.unlocks)?.line ?? 0)) {
        featureSet.note(family === "locking" ? "lockingUnderLock" : "underLock", 1);
        if (family === "locking" && isSure)
          featureSet.explain(
            ["lockingUnderLock"],
            1,
            `calls ${lock.name} at line ${lock.line}, before its frame's line ${line}`,
          );
      }
      const freed = lastCall(routine, line, CALL_EFFECTS.frees);
      featureSet.note("freedBefore", freed !== undefined && (family === "lifetime" || family === "pointer"));
      // Machine code far larger than its source has inlined functions, and the fault may be in one of those.
      const bytesPerLine = (frame.size ?? 0) / (routine.endLine - routine.startLine + 1);
      featureSet.note("swollen", Math.log(bytesPerLine / 12) / 2);
    }
  }
}
