import type { Candidates } from "../candidates.js";
import { nearness, type Outlines, type Routine } from "../outlines.js";
import type { Seed } from "./stacks.js";

const FOLLOWED_SEEDS = 10;
/** A function that more places than this use is a library's, and is followed only within the seed's own file. */
const WIDELY_USED = 25;
const MOST_CALLEE_FILES = 25;
const MOST_CALLERS = 12;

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

function noteCallees(outlines: Outlines, seeds: Seed[], candidates: Candidates): void {
  const resolve = createResolver(outlines);
  const calleesOf = (from: Routine, mayLeave: boolean): Routine[] =>
    [...from.calls].flatMap((name) => resolve(from, name, mayLeave) ?? []).filter((callee) => callee !== from);

  for (const [place, { routine, weight, frames }] of seeds.slice(0, 2 * FOLLOWED_SEEDS).entries()) {
    const callees = calleesOf(routine, place < FOLLOWED_SEEDS);
    // The compiler inlined whatever lies between a frame and the next, if the one does not call the other.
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
        .explain("inlined", 0.6 * weight, `lies between the frames ${routine.name} and ${target}, probably inlined`);
    };

    for (const callee of callees) {
      const evidence = candidates.of(callee);
      evidence.note("callee", weight);
      evidence.note("calleeOfFew", weight / Math.sqrt(callees.length));
      evidence.note("mayBeInlinedAtTop", isInnermost && callee.isStatic ? weight : 0);
      if (!evidence.features.onStack) evidence.explain("call", 0.3 * weight, `is called by ${routine.name}`);
      for (const { line } of routine.references.filter(({ name }) => name === callee.name)) {
        for (const { line: at, exact } of frames) {
          if (at === undefined) continue;
          evidence.note(isInnermost ? "calledNearFault" : "calledNearFrame", weight / (1 + Math.abs(at - line) / 4));
          if (line > at) continue;
          evidence.note("calledBefore", weight / (1 + (at - line) / 10));
          if (exact)
            evidence.explain(
              "call",
              0.4 * weight,
              `is called by ${routine.name} at line ${line}, before its frame's line ${at}`,
            );
        }
      }
      for (const target of unreached.filter((name) => callee.calls.has(name))) bridge(callee, target);

      for (const second of calleesOf(callee, false)) {
        candidates.of(second).note("secondCallee", weight / Math.sqrt(Math.sqrt(callees.length)));
        if (!candidates.of(second).features.onStack)
          candidates.of(second).explain("call", 0.15 * weight, `is called by ${routine.name} through ${callee.name}`);
        for (const target of unreached.filter((name) => second.calls.has(name) && !callee.calls.has(name))) {
          bridge(callee, target);
          bridge(second, target);
        }
      }
    }
  }
}

function noteCallers(outlines: Outlines, seeds: Seed[], candidates: Candidates): void {
  for (const { routine, weight } of seeds.slice(0, FOLLOWED_SEEDS)) {
    const isLocal = routine.isStatic && !routine.path.endsWith(".h");
    const mayLeave = !isLocal && outlines.spreadOf(routine.name) <= MOST_CALLERS / 2;
    const paths = mayLeave ? [...outlines.code.references(routine.name)].map(({ path }) => path) : [];
    const callers = [...new Set([routine.path, ...paths])]
      .flatMap((path) => outlines.routinesIn(path))
      .filter((caller) => caller !== routine && caller.calls.has(routine.name));
    for (const caller of callers.slice(0, MOST_CALLERS)) {
      const stores = caller.references.some(({ name, kind }) => name === routine.name && kind === "stored");
      candidates.of(caller).note(stores ? "registers" : "caller", weight / Math.sqrt(callers.length));
      if (!stores && candidates.of(caller).features.onStack) continue;
      candidates
        .of(caller)
        .explain("caller", 0.25 * weight, `${stores ? "sets up the callback" : "calls"} ${routine.name}`);
    }
  }
}

/** Adds what the seeds call and what calls them. */
export function noteCalls(outlines: Outlines, seeds: Seed[], candidates: Candidates): void {
  noteCallees(outlines, seeds, candidates);
  noteCallers(outlines, seeds, candidates);
}
