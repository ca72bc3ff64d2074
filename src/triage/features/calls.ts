import type { Crash } from "../../contract/crash.js";
import { isReporting } from "../../parse/report/machinery.js";
import { nearness, type Outlines, type Routine, wordsOf } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import { rarities } from "./likeness.js";
import type { Seed } from "./stacks.js";

const FOLLOWED_SEEDS = 10;
/** A callee used in more places than this is a library function, and is followed only within the caller's own file. */
const WIDELY_USED = 25;
const MOST_CALLEE_FILES = 25;
const MOST_CALLERS = 12;
const TOP_FRAMES = 4;
const CALLED = ["callee", "calleeOfFew", "secondCallee", "calledBefore", "calledNearFault", "calledNearFrame"] as const;

/** Resolves calls while keeping the number of files that are read within bounds. */
function createResolver(outlines: Outlines): (from: Routine, name: string, mayLeave: boolean) => Routine | undefined {
  const opened = new Set<string>();
  return (from, name, mayLeave) => {
    const local = outlines.routine(from.path, name);
    if (local || !mayLeave || outlines.spreadOf(name) > WIDELY_USED) return local;
    const [path] = outlines
      .homesOf(name)
      .toSorted((one, other) => nearness(other, from.path) - nearness(one, from.path));
    if (!path || (!opened.has(path) && opened.size >= MOST_CALLEE_FILES)) return undefined;
    opened.add(path);
    const routine = outlines.routine(path, name);
    return routine?.isStatic && !path.endsWith(".h") ? undefined : routine;
  };
}

function noteCallees(outlines: Outlines, seeds: Seed[], candidates: SuspectTable): void {
  const resolve = createResolver(outlines);
  const calleesOf = (from: Routine, mayLeave: boolean): Routine[] =>
    [...from.calls].flatMap((name) => resolve(from, name, mayLeave) ?? []).filter((callee) => callee !== from);

  for (const [place, { routine, weight, frames }] of seeds.slice(0, 2 * FOLLOWED_SEEDS).entries()) {
    const callees = calleesOf(routine, place < FOLLOWED_SEEDS);
    // If a frame's function does not call the frame above it, the compiler inlined whatever is between them.
    const unreached = frames.flatMap(({ inner }) =>
      inner && !routine.calls.has(inner.function) ? inner.function : [],
    );
    const isInnermost = frames.some(
      ({ index, part, frame }) => index === 0 && part === "frames" && frame.line === undefined,
    );
    const bridge = (through: Routine, target: string): void => {
      candidates.of(through).note("inlinedBetween", 0.5 + weight / 2);
      candidates
        .of(through)
        .explain(["inlinedBetween"], weight, `lies between the frames ${routine.name} and ${target}, probably inlined`);
    };

    for (const callee of callees) {
      const featureSet = candidates.of(callee);
      featureSet.note("callee", weight);
      featureSet.note("calleeOfFew", weight / Math.sqrt(callees.length));
      featureSet.note("mayBeInlinedAtTop", isInnermost && callee.isStatic ? weight : 0);
      if (!featureSet.features.onStack) featureSet.explain(CALLED, 0.3 * weight, `is called by ${routine.name}`);
      for (const { line } of routine.references.filter(({ name }) => name === callee.name)) {
        for (const { line: at, exact } of frames) {
          if (at === undefined) continue;
          featureSet.note(isInnermost ? "calledNearFault" : "calledNearFrame", weight / (1 + Math.abs(at - line) / 4));
          if (line > at) continue;
          featureSet.note("calledBefore", weight / (1 + (at - line) / 10));
          if (exact)
            featureSet.explain(
              CALLED,
              0.4 * weight,
              `is called by ${routine.name} at line ${line}, before its frame's line ${at}`,
            );
        }
      }
      for (const target of unreached.filter((name) => callee.calls.has(name))) bridge(callee, target);

      for (const second of calleesOf(callee, false)) {
        candidates.of(second).note("secondCallee", weight / Math.sqrt(Math.sqrt(callees.length)));
        if (!candidates.of(second).features.onStack)
          candidates.of(second).explain(CALLED, 0.15 * weight, `is called by ${routine.name} through ${callee.name}`);
        for (const target of unreached.filter((name) => second.calls.has(name) && !callee.calls.has(name))) {
          bridge(callee, target);
          bridge(second, target);
        }
      }
    }
  }
}

function noteCallers(outlines: Outlines, seeds: Seed[], candidates: SuspectTable): void {
  for (const { routine, weight } of seeds.slice(0, FOLLOWED_SEEDS)) {
    const isLocal = routine.isStatic && !routine.path.endsWith(".h");
    const mayLeave = !isLocal && outlines.spreadOf(routine.name) <= MOST_CALLERS / 2;
    const paths = mayLeave ? [...outlines.code.references(routine.name)].map(({ path }) => path) : [];
    const callers = [...new Set([routine.path, ...paths])]
      .flatMap((path) => outlines.routinesIn(path))
      .filter((caller) => caller !== routine && caller.calls.has(routine.name));
    for (const caller of callers.slice(0, MOST_CALLERS)) {
      const stores = caller.references.some(({ name, kind }) => name === routine.name && kind === "stored");
      const feature = stores ? "registers" : "caller";
      candidates.of(caller).note(feature, weight / Math.sqrt(callers.length));
      if (!stores && candidates.of(caller).features.onStack) continue;
      candidates.of(caller).explain([feature], weight, `${stores ? "sets up the callback" : "calls"} ${routine.name}`);
    }
  }
}

/** Adds the other callbacks in a seed's ops table. They handle the same object, as a driver's probe and remove do. */
function noteTableMates(outlines: Outlines, seeds: Seed[], candidates: SuspectTable): void {
  for (const { routine, weight } of seeds.slice(0, FOLLOWED_SEEDS)) {
    const stored = outlines.storedIn(routine.path);
    const tables = stored.filter(({ name }) => name === routine.name).map(({ from }) => from);
    const mates = stored.filter(({ name, from }) => name !== routine.name && tables.includes(from));
    for (const mate of mates.flatMap(({ name }) => outlines.routine(routine.path, name) ?? [])) {
      candidates.of(mate).note("sameTable", (2 * weight) / Math.sqrt(3 + mates.length));
      candidates.of(mate).explain(["sameTable"], weight, `is a callback beside ${routine.name}`);
    }
  }
}

/**
 * Notes which candidates call the top frames' functions, or ones with similar names. Those frames say what was misused,
 * such as a timer or a list, even if they are library code or not in the tree.
 */
export function noteCallsOfTop(crash: Crash, candidates: SuspectTable): void {
  const routines = [...candidates.keys()];
  const calledWords = new Map(routines.map((routine) => [routine, new Set([...routine.calls].flatMap(wordsOf))]));
  const callRarity = rarities(routines, ({ calls }) => calls);
  const wordRarity = rarities(routines, (routine) => calledWords.get(routine) ?? []);
  for (const { machinery, frames } of crash.stacks.slice(0, TOP_FRAMES)) {
    const top = [...machinery.filter((frame) => !isReporting(frame)), ...frames.slice(0, TOP_FRAMES)];
    const names = top.map((frame) => frame.function);
    const words = [...new Set(names.slice(0, TOP_FRAMES).flatMap(wordsOf))];
    for (const [routine, featureSet] of candidates) {
      const called = names.filter((name) => routine.calls.has(name));
      featureSet.note("callsFrames", Math.max(0, ...called.map(callRarity)));
      const shared = words.filter((word) => calledWords.get(routine)?.has(word));
      featureSet.note("callsLikeTop", Math.log1p(shared.reduce((sum, word) => sum + wordRarity(word), 0)));
    }
  }
}

/** Adds as candidates the callees and callers of the seeds (the functions that the report points at). */
export function noteCalls(outlines: Outlines, seeds: Seed[], candidates: SuspectTable): void {
  noteCallees(outlines, seeds, candidates);
  noteCallers(outlines, seeds, candidates);
  noteTableMates(outlines, seeds, candidates);
}
