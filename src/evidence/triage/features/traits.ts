import { posix } from "node:path";
import type { Crash, CrashKind } from "../../../contract/crash.js";
import type { Candidates } from "../candidates.js";
import { lengthOf, type Outlines } from "../outlines.js";
import type { Seed } from "./stacks.js";

/** Kinds whose faults lie in like places. A leak's is far down the stack; a bad access's is near the top. */
const FAMILIES: Record<string, CrashKind[]> = {
  leak: ["memory-leak"],
  lifetime: ["use-after-free", "double-free", "invalid-free", "refcount", "list-corruption"],
  pointer: ["null-deref", "page-fault", "general-protection", "segv"],
  value: ["ubsan", "out-of-bounds", "divide-error"],
  locking: ["deadlock", "sleep-in-atomic", "hung-task", "soft-lockup", "hard-lockup", "rcu-stall", "data-race"],
  check: ["warning", "bug", "abort"],
};

/** What a function does, by the names of its callees or by its own. */
const HABITS = [
  { name: "Frees", pattern: /free|destroy|release|unref|_put$|uninit/, byCalls: true, families: ["leak", "lifetime"] },
  {
    name: "Locks",
    pattern: /(?<!b)lock|mutex|irq_(?:save|disable)|^down/,
    byCalls: true,
    families: ["locking", "check"],
  },
  {
    name: "SetsUp",
    pattern: /(?<!un)(?:init|register)|probe|create|setup|open|alloc|_new/,
    byCalls: false,
    families: ["pointer", "leak"],
  },
  {
    name: "TearsDown",
    pattern: /free|destr|release|remove|close|exit|unreg|_del|clean|stop|disconn/,
    byCalls: false,
    families: ["leak", "lifetime", "pointer"],
  },
];

const MOST_FILES = 8;
/** Of a larger file, only the functions that something else points to. */
const MOST_FUNCTIONS = 700;

/** Each file's share of the seeds' weight, the largest first. */
export function weighFiles(seeds: Seed[]): Map<string, number> {
  const total = seeds.reduce((sum, { weight }) => sum + weight, 0);
  const shares = new Map<string, number>();
  for (const { routine, weight } of seeds) shares.set(routine.path, (shares.get(routine.path) ?? 0) + weight / total);
  return new Map([...shares].sort((one, other) => other[1] - one[1]));
}

export function addFileMates(outlines: Outlines, seeds: Seed[], candidates: Candidates): void {
  for (const path of [...weighFiles(seeds).keys()].slice(0, MOST_FILES)) {
    const routines = outlines.routinesIn(path);
    if (routines.length > MOST_FUNCTIONS) continue;
    const seed = seeds.find(({ routine }) => routine.path === path);
    for (const routine of routines.filter((other) => other !== seed?.routine)) {
      candidates.of(routine).explain("file", 0.01, `is in the file of ${seed?.routine.name}`);
    }
  }
}

/** Notes what each candidate is like in itself, and how that suits the kind of crash. */
export function noteTraits(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: Candidates): void {
  const files = weighFiles(seeds);
  const family = Object.keys(FAMILIES).find((name) => FAMILIES[name]?.includes(crash.kind));
  const habits = HABITS.filter(({ families }) => family && families.includes(family));
  const heaviest = new Map(seeds.toReversed().map(({ routine, weight }) => [routine.path, weight]));

  for (const [routine, evidence] of candidates) {
    const { name, path, isStatic } = routine;
    const { onStack = 0, accessNear = 0, seedWeight } = evidence.features;
    const isHeader = path.endsWith(".h");
    const size = Math.log(lengthOf(routine)) / 3;
    const folder = posix.dirname(path);
    const spread = isStatic && !isHeader ? 0 : Math.log1p(outlines.spreadOf(name)) / 3;
    const folderShare = [...files].reduce(
      (sum, [other, share]) => sum + (posix.dirname(other) === folder ? share : 0),
      0,
    );
    evidence.note(onStack ? "frameSize" : "size", size);
    evidence.note(onStack ? "frameSpread" : "spread", spread);
    evidence.note("static", isStatic);
    evidence.note("header", isHeader);
    evidence.note("fileShare", Math.sqrt(files.get(path) ?? 0));
    evidence.note("fileSeed", heaviest.get(path) ?? 0);
    evidence.note("fileOnStack", files.has(path));
    evidence.note("folderShare", folderShare);
    evidence.note("folderDepth", Math.min(path.split("/").length - 1, 4) / 3);
    evidence.note("crowdedFile", seedWeight ? 0 : Math.log(outlines.routinesIn(path).length) / 4);
    evidence.note("main", name === "main");
    if (!family) continue;
    evidence.note(`${family}Near`, accessNear);
    evidence.note(`${family}OnStack`, onStack);
    for (const habit of habits) {
      const names = habit.byCalls ? [...routine.calls] : [name];
      evidence.note(
        `${family}${habit.name}`,
        names.some((other) => habit.pattern.test(other)),
      );
    }
  }
}
