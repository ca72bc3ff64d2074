import type { Crash, CrashKind } from "../../../contract/crash.js";
import type { Candidates } from "../candidates.js";
import { type Outlines, type Routine, remembered } from "../outlines.js";
import { rarities } from "./likeness.js";
import { hasWord, MAKING, UNMAKING } from "./ownership.js";
import type { Seed } from "./stacks.js";
import { familyOf } from "./traits.js";

const COMPARED_SEEDS = 8;
const HEAD_LINES = 8;
/** Calls whose operands two functions must handle alike, and the kinds of crash that follow when they do not. */
const OPERATIONS: { pattern: RegExp; kinds: CrashKind[] }[] = [
  { pattern: /list_|map_(?:insert|remove|add|del)|rb_(?:erase|insert)|queue/i, kinds: ["list-corruption"] },
  { pattern: /(?<!b)lock|^down|^up/, kinds: ["deadlock", "hung-task", "soft-lockup", "data-race"] },
  { pattern: /ref|_get$|_put$|_hold$|atomic_(?:inc|dec)/, kinds: ["refcount", "use-after-free", "double-free"] },
  { pattern: /wait|wake|complete|timer|work/, kinds: ["hung-task"] },
];
/** Frames that run work for an object whose owner may be gone. */
const DEFERRED = /irq|interrupt|timer|tasklet|work|alarm|thread|poll|rcu/i;

function parameterTypes(outlines: Outlines, routine: Routine): string[] {
  const [head = ""] = outlines.linesOf(routine).slice(0, HEAD_LINES).join(" ").split("{");
  return head.match(/(?<=\bstruct )\w+|\b\w+_t(?= \*)/g) ?? [];
}

/** The members on the lines of a function's calls of one sort. */
function operandsOf({ references, members }: Routine, pattern: RegExp): Set<string> {
  const lines = new Set(
    references.flatMap(({ kind, name, line }) => (kind === "call" && pattern.test(name) ? line : [])),
  );
  return new Set(references.flatMap(({ name, line }) => (lines.has(line) && members.has(name) ? name : [])));
}

/** Notes who else handles the objects that the seeds were given, and above all who makes and unmakes them. */
export function noteObjects(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: Candidates): void {
  const known = new Map<Routine, string[]>();
  const typesOf = (routine: Routine): string[] => remembered(known, routine, () => parameterTypes(outlines, routine));
  const routines = [...candidates.keys()];
  const typeRarity = rarities(routines, (routine) => new Set(typesOf(routine)));
  const memberRarity = rarities(routines, ({ members }) => members);
  const compared = seeds.slice(0, COMPARED_SEEDS);
  const family = familyOf(crash) ?? "";
  const isDeferred = crash.frames.some((frame) => DEFERRED.test(frame.function));

  for (const [routine, evidence] of candidates) {
    const others = compared.filter((seed) => seed.routine !== routine);
    const [own] = typesOf(routine);
    const holders = others.filter(
      (seed) => own && (typesOf(seed.routine).includes(own) || seed.routine.types.has(own)),
    );
    const tie = own ? Math.sqrt((holders[0]?.weight ?? 0) * Math.sqrt(typeRarity(own))) : 0;
    const unmakes = hasWord(routine.name, UNMAKING);
    evidence.note("takesSeedType", tie);
    evidence.note("makesSeedType", hasWord(routine.name, MAKING) ? tie : 0);
    evidence.note("deferred", isDeferred);
    if (!unmakes) continue;
    evidence.note(family === "leak" ? "leakUnmakesSeedType" : "unmakesSeedType", tie);
    evidence.note("unmakesDeferredType", isDeferred ? tie : 0);
    // The function that ends an object's life is named after its type.
    evidence.note("destructor", own && routine.name.replace(own, "").split("_").filter(Boolean).length === 1 ? tie : 0);
  }

  for (const { pattern, kinds } of OPERATIONS) {
    const feature = kinds.includes(crash.kind) ? "sharesFaultOperand" : "sharesOperand";
    const weights = new Map<string, Seed>();
    for (const seed of compared.toReversed())
      for (const name of operandsOf(seed.routine, pattern)) weights.set(name, seed);
    for (const [routine, evidence] of candidates) {
      if (![...weights.keys()].some((name) => routine.members.has(name))) continue;
      for (const name of operandsOf(routine, pattern)) {
        const seed = weights.get(name);
        if (seed && seed.routine !== routine) evidence.note(feature, 2 * seed.weight * Math.sqrt(memberRarity(name)));
      }
    }
  }
}
