import type { Candidates } from "../candidates.js";
import { type Outlines, type Routine, wordsOf } from "../outlines.js";
import type { Seed } from "./stacks.js";

const COMPARED_SEEDS = 6;
/** A member that few places use is followed to its writers in any file. */
const RARE_MEMBER = 8;
const MOST_FOLLOWED_MEMBERS = 6;

/** The members that a seed uses, weighted by how near the frame's line that is. */
function membersNearFault({ routine, frames }: Seed): Map<string, number> {
  const near = new Map<string, number>();
  for (const { name, line } of routine.references.filter((reference) => routine.members.has(reference.name))) {
    for (const { line: at, exact } of frames) {
      const closeness =
        at === undefined ? 0 : exact ? 1 / (1 + Math.abs(at - line) / 2) : 0.6 / (1 + Math.abs(at - line) / 6);
      near.set(name, Math.max(closeness, near.get(name) ?? 0));
    }
  }
  return near;
}

/** Adds the functions, wherever they are, that write the rare members used near the fault. */
export function addWriters(outlines: Outlines, seeds: Seed[], candidates: Candidates): void {
  const members = seeds
    .slice(0, 3)
    .flatMap((seed) =>
      [...membersNearFault(seed)].map(([name, closeness]) => ({ name, weight: closeness * seed.weight })),
    )
    .sort((one, other) => other.weight - one.weight)
    .map(({ name }) => name);
  const rare = [...new Set(members)].slice(0, 20).filter((name) => outlines.spreadOf(name) <= RARE_MEMBER);
  for (const member of rare.slice(0, MOST_FOLLOWED_MEMBERS)) {
    for (const { kind, path, line } of outlines.code.references(member)) {
      const writer = kind === "write" && outlines.routineAt(path, line);
      if (writer) candidates.of(writer);
    }
  }
}

/** From 1 for what one candidate alone has, to 0 for what all have. */
export function rarities(
  routines: Routine[],
  itemsOf: (routine: Routine) => Iterable<string>,
): (item: string) => number {
  const counts = new Map<string, number>();
  for (const routine of routines) for (const item of itemsOf(routine)) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => (1 - Math.log(counts.get(item) ?? 1) / Math.log(routines.length + 1)) ** 2;
}

/** Notes what each candidate has in common with the seeds: members, callees, words of the name, a place in the file. */
export function noteLikeness(seeds: Seed[], candidates: Candidates): void {
  const routines = [...candidates.keys()];
  const memberRarity = rarities(routines, ({ members }) => members);
  const callRarity = rarities(routines, ({ calls }) => calls);
  const wordRarity = rarities(routines, ({ name }) => wordsOf(name));
  const typeRarity = rarities(routines, ({ types }) => types);
  const sum = (items: string[], rarity: (item: string) => number): number =>
    items.reduce((total, item) => total + rarity(item), 0);

  for (const seed of seeds.slice(0, COMPARED_SEEDS)) {
    const { routine: source, weight } = seed;
    const near = membersNearFault(seed);
    const words = wordsOf(source.name);
    for (const [routine, evidence] of candidates) {
      if (routine === source) continue;
      const shared = [...routine.members].filter((member) => source.members.has(member));
      const written = shared.filter((member) => routine.writes.has(member));
      const calls = [...routine.calls].filter((name) => source.calls.has(name));
      evidence.note("sharesMembers", (weight * sum(shared, memberRarity)) / Math.sqrt(1 + source.members.size));
      evidence.note("writesMembers", weight * Math.log1p(sum(written, memberRarity)));
      evidence.add("sharesInAll", (weight * Math.log1p(sum(shared, memberRarity))) / 3);
      evidence.note("sharesCalls", (weight * sum(calls, callRarity)) / Math.sqrt(1 + source.calls.size));
      const types = [...routine.types].filter((type) => source.types.has(type));
      evidence.note("sharesTypes", (2 * weight * sum(types, typeRarity)) / Math.sqrt(1 + source.types.size));
      for (const member of shared) {
        const telling = weight * (near.get(member) ?? 0) * memberRarity(member);
        const writes = routine.writes.has(member);
        evidence.note(writes ? "writesFaultMember" : "readsFaultMember", 3 * telling);
        evidence.explain(
          "member",
          (writes ? 1 : 0.3) * telling,
          `${writes ? "writes" : "reads"} ${member}, which ${source.name} uses`,
        );
      }
      const sharedWords = wordsOf(routine.name).filter((word) => words.includes(word));
      evidence.note("likeName", (weight * sum(sharedWords, wordRarity)) / (sum(words, wordRarity) + 0.2));
      if (routine.path !== source.path) continue;
      const apart = routine.position - source.position;
      evidence.note(apart < 0 ? "aboveSeed" : "belowSeed", weight / Math.abs(apart));
    }
  }
}
