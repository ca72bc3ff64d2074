import { type Routine, wordsOf } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import type { Seed } from "./stacks.js";

const COMPARED_SEEDS = 6;

/** Returns a function that scores an item's rarity: 1 if only one candidate has it, down to 0 if all do. */
export function rarities(
  routines: Routine[],
  itemsOf: (routine: Routine) => Iterable<string>,
): (item: string) => number {
  const counts = new Map<string, number>();
  for (const routine of routines) for (const item of itemsOf(routine)) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => (1 - Math.log(counts.get(item) ?? 1) / Math.log(routines.length + 1)) ** 2;
}

/**
 * Notes what each candidate has in common with the seeds (the functions that the report points at): members, callees,
 * words of the name, and position in the file.
 */
export function noteLikeness(seeds: Seed[], candidates: SuspectTable): void {
  const routines = [...candidates.keys()];
  const memberRarity = rarities(routines, ({ members }) => members);
  const callRarity = rarities(routines, ({ calls }) => calls);
  const wordRarity = rarities(routines, ({ name }) => wordsOf(name));
  const typeRarity = rarities(routines, ({ types }) => types);
  const sum = (items: string[], rarity: (item: string) => number): number =>
    items.reduce((total, item) => total + rarity(item), 0);

  for (const { routine: source, weight } of seeds.slice(0, COMPARED_SEEDS)) {
    const words = wordsOf(source.name);
    for (const [routine, featureSet] of candidates) {
      if (routine === source) continue;
      const shared = [...routine.members].filter((member) => source.members.has(member));
      const written = shared.filter((member) => routine.writes.has(member));
      const calls = [...routine.calls].filter((name) => source.calls.has(name));
      featureSet.note("sharesMembers", (weight * sum(shared, memberRarity)) / Math.sqrt(1 + source.members.size));
      featureSet.note("writesMembers", weight * Math.log1p(sum(written, memberRarity)));
      featureSet.add("sharesInAll", (weight * Math.log1p(sum(shared, memberRarity))) / 3);
      featureSet.note("sharesCalls", (weight * sum(calls, callRarity)) / Math.sqrt(1 + source.calls.size));
      const types = [...routine.types].filter((type) => source.types.has(type));
      featureSet.note("sharesTypes", (2 * weight * sum(types, typeRarity)) / Math.sqrt(1 + source.types.size));
      const sharedWords = wordsOf(routine.name).filter((word) => words.includes(word));
      featureSet.note("likeName", (weight * sum(sharedWords, wordRarity)) / (sum(words, wordRarity) + 0.2));
      if (routine.path !== source.path) continue;
      const apart = routine.position - source.position;
      featureSet.note(apart < 0 ? "aboveSeed" : "belowSeed", weight / Math.abs(apart));
    }
  }
}
