import { posix } from "node:path";
import type { Crash } from "../../contract/crash.js";
import type { Reference } from "../../contract/source-facts.js";
import { CALL_EFFECTS } from "../../parse/source/call-effects.js";
import type { Outlines, Routine } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import { rarities } from "./likeness.js";
import { namedIn } from "./mentions.js";
import type { Seed } from "./stacks.js";

/** A struct member that the faulting access may have touched. */
export interface ObjectMember {
  /** The name with its dot, as `.len`. */
  name: string;
  /** Its struct, where the source shows that. */
  type: string | undefined;
  weight: number;
  /** The function on the report's stacks that uses it. */
  user: Routine;
}

const READ_SEEDS = 6;
const FOLLOWED_MEMBERS = 10;
/** Limits on a member's uses. A rare member is followed into any file, and a common one only in its user's folder. */
const SPREAD = { rare: 8, common: 600 };
const MOST_OPENED_FILES = 16;
const EFFECTS = ["frees", "locks", "initializes", "unlinks"] as const;
type Use = "reads" | "writes" | "clears" | (typeof EFFECTS)[number];

const typeOf = ({ owner }: Reference): string | undefined => (/^\w+$/.test(owner ?? "") ? owner : undefined);
const mayBe = (reference: Reference, { name, type }: ObjectMember): boolean =>
  reference.name === name && (type === undefined || (typeOf(reference) ?? type) === type);

/**
 * The members used near each frame's line, the likeliest first. A member named by the report or by its decoding gets
 * full weight, however far from the line.
 */
export function findObjectMembers(crash: Crash, seeds: Seed[]): ObjectMember[] {
  const named = namedIn(crash);
  const decoded = [crash.member?.member, crash.member?.pointer].flatMap((path) => path?.match(/\w+/g) ?? []);
  const found = new Map<string, ObjectMember>();
  for (const { routine, frames, weight } of seeds.slice(0, READ_SEEDS)) {
    for (const reference of routine.references.filter(({ name }) => routine.members.has(name))) {
      const { name, line } = reference;
      const nearness = frames.map(({ line: at, exact }) =>
        at === undefined ? 0.1 : exact ? 1 / (1 + Math.abs(at - line) / 2) : 0.6 / (1 + Math.abs(at - line) / 6),
      );
      const isNamed = named.has(name.slice(1)) || decoded.includes(name.slice(1));
      const member = { name, type: typeOf(reference), weight: weight * Math.max(Number(isNamed), ...nearness) };
      const key = `${member.type}${name}`;
      if (member.weight > (found.get(key)?.weight ?? 0)) found.set(key, { ...member, user: routine });
    }
  }
  return [...found.values()].sort((one, other) => other.weight - one.weight);
}

/** What a function does with a member. A call counts if it stands on a line that names the member. */
function usesOf(outlines: Outlines, routine: Routine, member: ObjectMember): Set<Use> {
  const uses = new Set<Use>();
  for (const { kind, line } of routine.references.filter((reference) => mayBe(reference, member))) {
    uses.add(kind === "write" ? "writes" : "reads");
    if (kind === "write" && /= *NULL;/.test(outlines.linesOf(routine)[line - routine.startLine] ?? ""))
      uses.add("clears");
    for (const call of routine.references.filter((other) => other.line === line && other.kind === "call"))
      for (const effect of EFFECTS) if (CALL_EFFECTS[effect].test(call.name)) uses.add(effect);
  }
  return uses;
}

/** Adds the functions in other files that write, free or lock the likeliest members. */
export function addObjectUsers(outlines: Outlines, members: ObjectMember[], candidates: SuspectTable): void {
  const opened = new Set([...candidates.keys()].map(({ path }) => path));
  const mostOpened = opened.size + MOST_OPENED_FILES;
  for (const member of members.slice(0, FOLLOWED_MEMBERS)) {
    const spread = outlines.spreadOf(member.name);
    if (spread > SPREAD.common) continue;
    const folder = posix.dirname(member.user.path);
    const isFollowed = (path: string): boolean => spread <= SPREAD.rare || posix.dirname(path) === folder;
    for (const reference of outlines.code.references(member.name, isFollowed)) {
      const isSame = spread <= SPREAD.rare || (member.type !== undefined && typeOf(reference) === member.type);
      if (!isSame || (!opened.has(reference.path) && opened.size >= mostOpened)) continue;
      opened.add(reference.path);
      const routine = outlines.routineAt(reference.path, reference.line);
      if (routine && !candidates.has(routine) && [...usesOf(outlines, routine, member)].some((use) => use !== "reads"))
        candidates.of(routine);
    }
  }
}

/** Notes what each candidate does with the members that may have faulted, and with their structs. */
export function noteObjectUses(outlines: Outlines, members: ObjectMember[], candidates: SuspectTable): void {
  const routines = [...candidates.keys()];
  const memberRarity = rarities(routines, (routine) => routine.members);
  const typeRarity = rarities(routines, ({ types }) => types);
  for (const member of members.slice(0, 3 * FOLLOWED_MEMBERS)) {
    const { name, type, weight, user } = member;
    const users = routines.filter((routine) => routine !== user && routine.members.has(name));
    const writers = users.filter(({ writes }) => writes.has(name)).length;
    for (const routine of users) {
      const featureSet = candidates.of(routine);
      const uses = usesOf(outlines, routine, member);
      const telling = weight * memberRarity(name);
      if (uses.size > 0) featureSet.add("objectMembers", telling);
      if (uses.has("writes")) featureSet.note("fewWriteObject", weight / Math.sqrt(writers));
      for (const use of uses) {
        featureSet.note(`${use}Object`, use === "reads" || use === "writes" ? 3 * telling : 2 * Math.sqrt(telling));
        const text = `${use} ${name}, which ${user.name} uses`;
        if (use === "writes") featureSet.explain(["writesObject", "fewWriteObject", "writesMembers"], telling, text);
        else if (use !== "reads" || uses.size === 1) featureSet.explain([`${use}Object`], telling, text);
      }
    }
    for (const routine of routines.filter(({ types }) => type !== undefined && types.has(type))) {
      const allocates = [...routine.calls].some((callee) => CALL_EFFECTS.allocates.test(callee));
      candidates.of(routine).note(allocates ? "makesObject" : "takesObject", 2 * weight * typeRarity(type ?? ""));
    }
  }
}
