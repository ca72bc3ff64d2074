import type { Crash, CrashKind } from "../../contract/crash.js";
import { CALL_EFFECTS } from "../../parse/source/call-effects.js";
import { lengthOf, type Outlines } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import type { Family, FunctionFeature } from "./names.js";
import type { Seed } from "./stacks.js";

/** Kinds whose bugs are in similar places. A leak's is far down the stack; a bad access's is near the top. */
const FAMILIES: Record<Family, CrashKind[]> = {
  leak: ["memory-leak"],
  lifetime: ["use-after-free", "double-free", "invalid-free", "refcount", "list-corruption"],
  pointer: ["null-deref", "page-fault", "general-protection", "segv"],
  value: ["ubsan", "out-of-bounds", "divide-error"],
  locking: ["deadlock", "sleep-in-atomic", "hung-task", "soft-lockup", "hard-lockup", "rcu-stall", "data-race"],
  unset: ["uninit-value"],
  check: ["warning", "bug", "abort"],
};

interface Habit {
  name: "Frees" | "Locks" | "SetsUp" | "TearsDown";
  pattern: RegExp;
  /** If this is set, `pattern` is matched against the function's name, and otherwise against its callees' names. */
  likeFrame?: FunctionFeature;
  /** For each crash family in which this habit matters, the feature to set. */
  suits: Partial<Record<Family, FunctionFeature>>;
}

const HABITS: Habit[] = [
  { name: "Frees", pattern: CALL_EFFECTS.frees, suits: { leak: "leakFrees", lifetime: "lifetimeFrees" } },
  { name: "Locks", pattern: CALL_EFFECTS.locks, suits: { locking: "lockingLocks", check: "checkLocks" } },
  {
    name: "SetsUp",
    pattern: /(?<!un)(?:init|register)|probe|create|setup|open|alloc|_new/,
    likeFrame: "alsoSetsUp",
    suits: { pointer: "pointerSetsUp", leak: "leakSetsUp" },
  },
  {
    name: "TearsDown",
    pattern: /free|destr|release|remove|close|exit|unreg|_del|clean|stop|disconn/,
    likeFrame: "alsoTearsDown",
    suits: { leak: "leakTearsDown", lifetime: "lifetimeTearsDown", pointer: "pointerTearsDown" },
  },
];

/** Names of a project's own logging and abort functions, which the report parser does not know. */
const REPORTS = /assert|abort|panic|fatal|backtrace|(?:^|_)(?:l?bug|dump|warn|v?log|report|die|error)(?:_|$)/;
const CHECKS = /assert|BUG|WARN/i;

export const familyOf = ({ kind }: Crash): Family | undefined =>
  (Object.keys(FAMILIES) as Family[]).find((name) => FAMILIES[name].includes(kind));

const MOST_FILES = 8;
/** In a file with more functions than this, only those that other evidence points to become candidates. */
const MOST_FUNCTIONS = 700;

/** Each file's share of the weight of the seeds (the functions that the report points at), the largest first. */
export function weighFiles(seeds: Seed[]): Map<string, number> {
  const total = seeds.reduce((sum, { weight }) => sum + weight, 0);
  const shares = new Map<string, number>();
  for (const { routine, weight } of seeds) shares.set(routine.path, (shares.get(routine.path) ?? 0) + weight / total);
  return new Map([...shares].sort((one, other) => other[1] - one[1]));
}

export function addFileMates(outlines: Outlines, seeds: Seed[], candidates: SuspectTable): void {
  for (const path of [...weighFiles(seeds).keys()].slice(0, MOST_FILES)) {
    const routines = outlines.routinesIn(path);
    if (routines.length > MOST_FUNCTIONS) continue;
    const seed = seeds.find(({ routine }) => routine.path === path);
    for (const routine of routines.filter((other) => !seeds.some((known) => known.routine === other))) {
      candidates
        .of(routine)
        .explain(
          ["fileOnStack", "fileShare", "fileSeed", "fileCrashed", "fileFirstSpecific"],
          1,
          `is in the file of ${seed?.routine.name}`,
        );
    }
  }
}

/** Notes each candidate's own traits, such as its size and what it calls, and how they suit the kind of crash. */
export function noteTraits(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: SuspectTable): void {
  const family = familyOf(crash);
  const under = crash.frames.map((frame) => frame.function);
  const phases = HABITS.filter(({ pattern }) => under.some((name) => pattern.test(name)));
  const seedFiles = weighFiles(seeds);

  for (const [routine, featureSet] of candidates) {
    const { name, path, isStatic } = routine;
    const { onStack = 0, accessNear = 0, firstSpecific = 0 } = featureSet.features;
    const isHeader = path.endsWith(".h");
    const spread = isStatic && !isHeader ? 0 : Math.log1p(outlines.spreadOf(name)) / 3;
    featureSet.note(onStack ? "frameSize" : "size", Math.log(lengthOf(routine)) / 3);
    featureSet.note(onStack ? "frameSpread" : "spread", spread);
    featureSet.note(onStack ? "frameCalls" : "calls", Math.log1p(routine.calls.size) / 3);
    featureSet.note(onStack ? "frameMembers" : "members", Math.log1p(routine.members.size) / 3);
    featureSet.note("writes", Math.log1p(routine.writes.size) / 2);
    featureSet.note(onStack ? "frameStatic" : "static", isStatic);
    featureSet.note("header", isHeader);
    featureSet.note("main", name === "main");
    featureSet.note("reports", onStack && REPORTS.test(name));
    featureSet.note("checks", onStack && [...routine.calls].some((callee) => CHECKS.test(callee)));
    featureSet.note(crash.source === "kernel" ? "kernelOnStack" : "programOnStack", onStack);
    featureSet.note("fewFramesOnStack", onStack / Math.sqrt(seeds.length));
    featureSet.note("fewFilesInFile", seedFiles.has(path) ? 1 / seedFiles.size : 0);
    for (const habit of HABITS) {
      const { pattern, likeFrame, suits } = habit;
      if (!(likeFrame ? [name] : [...routine.calls]).some((other) => pattern.test(other))) continue;
      featureSet.note(`${onStack ? "frame" : "other"}${habit.name}`, 1);
      const suited = family && suits[family];
      if (suited) featureSet.note(suited, 1);
      if (likeFrame && !onStack && phases.includes(habit)) featureSet.note(likeFrame, 1);
    }
    if (!family) continue;
    featureSet.note(family, 1);
    featureSet.note(`${family}Near`, accessNear);
    featureSet.note(`${family}First`, firstSpecific);
    featureSet.note(`${family}OnStack`, onStack);
  }
}
