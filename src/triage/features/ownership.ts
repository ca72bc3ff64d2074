import type { Crash } from "../../contract/crash.js";
import type { BoundFrame } from "../bind-frames.js";
import { type Outlines, type Routine, wordsOf } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import type { Seed } from "./stacks.js";
import { familyOf } from "./traits.js";

const MAKING = /^(?:init|create|new|z?alloc|add|open|setup|register|probe|start|get|insert|attach|enable|construct)$/;
const UNMAKING =
  /^(?:uninit|deinit|fini|destroy|destruct|free|del|delete|remove|close|release|cleanup|clear|exit|unregister|stop|put|unref|detach|disable)$/;
const PAIRED_SEEDS = 8;
const LIBRARY_SPREAD = 10;

/** A name without its verb: `ring` for both `ring_create` and `free_ring`. */
const objectOf = (name: string): string[] => wordsOf(name).filter((word) => !MAKING.test(word) && !UNMAKING.test(word));
const hasWord = (name: string, verbs: RegExp): boolean => wordsOf(name).some((word) => verbs.test(word));

/**
 * Whether a function leaves an allocated object to its caller: it returns a pointer, directly or through a parameter,
 * or is a library function that only grows the caller's object.
 */
export function handsObjectOn(outlines: Outlines, routine: Routine): boolean {
  const [head = ""] = outlines.linesOf(routine).slice(0, 6).join(" ").split("{");
  const [result = "", parameters = ""] = head.split(`${routine.name}(`);
  const isLibrary = !routine.isStatic && outlines.spreadOf(routine.name) > LIBRARY_SPREAD;
  return result.includes("*") || /struct \w+ \*\*/.test(parameters) || isLibrary;
}

/**
 * Notes which frames of a leak's stack keep the object. It is returned down the stack until some function keeps it, and
 * that function must free it.
 */
function noteKeepers(outlines: Outlines, frames: BoundFrame[], candidates: SuspectTable): void {
  let keepers = 0;
  for (const { routine, line, exact } of frames) {
    const featureSet = candidates.of(routine);
    const text = exact && line ? (outlines.linesOf(routine)[line - routine.startLine] ?? "") : "";
    const handsOn = handsObjectOn(outlines, routine);
    featureSet.note("handsObjectOn", handsOn);
    featureSet.note("keepsObject", handsOn ? 0 : 1 / (1 + keepers));
    featureSet.note("keepsInLocal", !handsOn && /^[\w\s*]+ = |\(&\w+[,)]/.test(text));
    featureSet.note("keepsInMember", /(?:->|\.)\w+(?:\[.*\])? = |\(&\w+->/.test(text));
    keepers += Number(!handsOn);
  }
}

/** Notes which candidates create or destroy the objects that the report's functions handle. */
export function noteOwnership(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: SuspectTable): void {
  const family = familyOf(crash);
  const frames = seeds.flatMap((seed) => seed.frames).filter(({ part }) => part === "frames");
  if (family === "leak") {
    const allocation = frames.filter(({ stack }) => stack.role === "access");
    noteKeepers(outlines, allocation.toSorted((one, other) => one.index - other.index).slice(0, 16), candidates);
  }

  const counterpart = family === "leak" ? "leakCounterpart" : "counterpart";
  for (const { routine: source, weight, frames: own } of seeds.slice(0, PAIRED_SEEDS)) {
    const object = objectOf(source.name);
    const opposite = hasWord(source.name, UNMAKING) ? MAKING : UNMAKING;
    const lines = own.flatMap(({ line }) => line ?? []);
    const atFrame = source.references.filter(({ line }) => lines.includes(line));
    const types = atFrame.flatMap(({ owner }) => owner ?? []);
    for (const [routine, featureSet] of candidates) {
      if (routine === source || !hasWord(routine.name, opposite)) continue;
      const other = objectOf(routine.name);
      const shared = other.filter((word) => object.includes(word)).length;
      const likeness = (shared / Math.max(1, other.length, object.length)) ** 2;
      featureSet.note(counterpart, Math.sqrt(weight) * likeness);
      featureSet.note(`${counterpart}ByType`, types.some((type) => routine.types.has(type)) ? Math.sqrt(weight) : 0);
      if (likeness === 1) featureSet.explain([counterpart], weight, `is the counterpart of ${source.name}`);
    }
  }
}
