import type { Crash, StackRole } from "../../contract/crash.js";
import { counted } from "../../contract/wording.js";
import { isMachinery } from "../../parse/report/machinery.js";
import { type BoundFrame, findPrintedFile } from "../bind-frames.js";
import type { Outlines, Routine } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import { noteChain } from "./chain.js";
import type { FunctionFeature } from "./names.js";
import { handsObjectOn } from "./ownership.js";

/** A function that the report points at, from which the search goes on through calls and members. */
export interface Seed {
  routine: Routine;
  /** From 0 to 1. */
  weight: number;
  frames: BoundFrame[];
}

const ROLES: Record<StackRole, { weight: number; feature: FunctionFeature; deed: string; stack: string }> = {
  access: { weight: 1, feature: "accessNear", deed: "crashed here", stack: "the crash" },
  freed: { weight: 0.8, feature: "freedNear", deed: "freed the object", stack: "the free" },
  allocated: { weight: 0.6, feature: "madeNear", deed: "allocated the object", stack: "the allocation" },
  origin: { weight: 0.8, feature: "madeNear", deed: "made the value", stack: "where the value was made" },
  racer: { weight: 0.9, feature: "rivalNear", deed: "made the other access of the race", stack: "the other access" },
  "other-lock": { weight: 0.6, feature: "rivalNear", deed: "took the other lock", stack: "the other lock" },
  "related-work": { weight: 0.5, feature: "rivalNear", deed: "queued work on the object", stack: "the related work" },
  other: {
    weight: 0.4,
    feature: "otherNear",
    deed: "tops another stack of the report",
    stack: "the top of another stack",
  },
};

/** The features that come from being on a stack. */
// biome-ignore format: one name a line would hide that they belong together
const PLACE_ON_STACK = [
  "onStack", "crashed", "accessShallow", "specificNear", "firstSpecific", "firstInFile", "fileNear", "seedWeight",
  "seedRank", "guesses", "guessNear", "machinery",
] as const;

/** A function used in at most this many places is "specific". One called from everywhere is seldom at fault itself. */
const SPECIFIC_SPREAD = 6;
/** The innocence of a function that about three earlier traces contained, all of whose fixes were elsewhere. */
const BYSTANDER_INNOCENCE = 0.65;

function describe({ stack, part, index }: BoundFrame): string {
  const role = ROLES[stack.role];
  if (part === "guesses") return "is on a stack, as a frame that the unwinder was unsure of";
  if (part === "machinery") return `was called at ${role.stack}`;
  return index === 0 ? role.deed : `${counted(index, "frame")} below ${role.stack}`;
}

/** Notes each function's position on the stacks, and returns the functions as seeds, the highest weight first. */
export function noteStacks(
  outlines: Outlines,
  crash: Crash,
  bound: BoundFrame[],
  innocenceOf: (routine: Routine) => number,
  candidates: SuspectTable,
): Seed[] {
  const seeds = new Map<Routine, Seed>();
  const sow = (routine: Routine, weight: number, frames: BoundFrame[]): void => {
    const known = seeds.get(routine);
    seeds.set(routine, {
      routine,
      weight: Math.max(weight, known?.weight ?? 0),
      frames: [...(known?.frames ?? []), ...frames],
    });
  };
  const anyModule = bound.some(({ frame }) => frame.size !== undefined && frame.module);
  const accessed = new Set(
    bound.filter(({ stack, part }) => stack.role === "access" && part === "frames").map(({ routine }) => routine),
  );

  for (const stack of crash.stacks) {
    const role = ROLES[stack.role];
    const peers = bound.filter((found) => found.stack === stack);
    const files: string[] = [];
    noteChain(outlines, peers, candidates);
    let specificAbove = 0;
    let guessesAbove = 0;
    let met = stack.role === "access";
    let moduleAbove = false;
    for (const found of peers) {
      const { routine, part, depth, frame } = found;
      const featureSet = candidates.of(routine);
      const spread = outlines.spreadOf(routine.name);
      const isPrivate = (routine.isStatic && !routine.path.endsWith(".h")) || spread <= SPECIFIC_SPREAD;
      // A leak is the fault of a function that kept the object, not of one that returned it.
      const handsOn = crash.kind === "memory-leak" && handsObjectOn(outlines, routine);
      const innocence = innocenceOf(routine);
      const isBystander = handsOn || isMachinery(frame) || innocence > BYSTANDER_INNOCENCE;
      const isSpecific = isPrivate && !isBystander;
      const generality =
        (isPrivate ? 1 : 1 / Math.log2(spread / 2)) * (isBystander ? 0.35 : 1) * Math.exp(-innocence / 2);
      featureSet.note("bystander", isBystander);
      const outside = anyModule && !frame.module ? 0.5 : 1;
      const standing =
        part === "frames" ? 1 / (1 + 0.6 * specificAbove + 0.1 * depth) : part === "guesses" ? 0.15 : 0.3;
      sow(routine, role.weight * standing * generality * outside, [found]);
      featureSet.explain(
        [role.feature, ...PLACE_ON_STACK],
        part === "frames" ? role.weight * (0.5 + 0.5 / (1 + depth)) : 0.1,
        describe(found),
      );
      if (part !== "frames") {
        featureSet.note(part, 1);
        featureSet.note("guessInModule", part === "guesses" && frame.module !== undefined);
        featureSet.note("guessNear", part === "guesses" && isSpecific ? 1 / (1 + guessesAbove++) : 0);
        continue;
      }

      const isFirstInFile = !files.includes(routine.path) && !handsOn;
      featureSet.note("firstInFile", isFirstInFile);
      if (isFirstInFile) files.push(routine.path);
      featureSet.note("holdsLock", stack.role === "other-lock" && stack.frames.length === 1);
      featureSet.note("onStack", 1);
      featureSet.note(role.feature, 1 / (1 + depth));
      featureSet.note("specificNear", isSpecific ? role.weight / (1 + specificAbove) : 0);
      featureSet.note("firstOfModule", frame.size !== undefined && frame.module !== undefined && !moduleAbove);
      featureSet.note("outsideModules", outside < 1);
      if (stack.role === "access") {
        featureSet.note("crashed", found.index === 0);
        featureSet.note("accessShallow", Math.max(0, 1 - depth / 12));
        featureSet.note("fileNear", handsOn ? 0 : 1 / (1 + files.indexOf(routine.path)));
        featureSet.note("firstSpecific", isSpecific && specificAbove === 0);
      } else if (!met && accessed.has(routine)) {
        met = true;
        featureSet.note("stacksMeet", 1);
        featureSet.explain(["stacksMeet"], 1, `is where the paths to the crash and to ${role.stack} part`);
      }
      specificAbove += Number(isSpecific);
      moduleAbove ||= frame.module !== undefined;
    }
  }

  // A failed check or a valgrind frame may name a line in an inlined function, so that function is added too.
  const near = [...seeds.keys()].slice(0, 6).map(({ path }) => path);
  const inlined = bound.filter(({ frame, exact, depth }) => frame.file?.endsWith(".h") && !exact && depth < 3);
  for (const place of [crash.location ?? [], ...inlined.map(({ frame }) => frame)].flat()) {
    const path = place.file && findPrintedFile(outlines, place.file, near);
    const routine = path && outlines.routineAt(path, place.line ?? 0);
    if (!routine) continue;
    candidates.of(routine).note(seeds.has(routine) ? "holdsCheck" : "holdsCheckInlined", 1);
    candidates
      .of(routine)
      .explain(["holdsCheck", "holdsCheckInlined"], 1, `holds ${path}:${place.line}, which the report names`);
    if (!seeds.has(routine)) sow(routine, routine.path.endsWith(".h") ? 0.2 : 0.6, []);
  }

  const sorted = [...seeds.values()].sort((one, other) => other.weight - one.weight);
  const most = sorted[0]?.weight ?? 1;
  for (const seed of sorted) {
    seed.weight /= most;
    candidates.of(seed.routine).note("seedWeight", seed.weight);
    const stacks = seed.frames.filter(({ part }) => part === "frames").map(({ stack }) => stack);
    candidates.of(seed.routine).note("onManyStacks", Math.log(new Set(stacks).size || 1));
    candidates.of(seed.routine).note("seedRank", 1 / (1 + sorted.indexOf(seed)));
    candidates.of(seed.routine).note("recurs", stacks.length > new Set(stacks).size);
  }
  return sorted;
}
