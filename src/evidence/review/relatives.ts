import { posix } from "node:path";
import type { Snapshot } from "../snapshot.js";
import { callablesNamed, callablesSeenFrom } from "../symbols/calls.js";
import { definitionsAt, definitionsInFile, type Found } from "../symbols/definitions.js";
import { isFileLocal, visibilityOf } from "../symbols/ranking.js";
import { contentsOf, describeSlot, slotAt } from "../symbols/slots.js";
import { type Edit, marksOf } from "./alike-code.js";

/** A function that may need the same change as another. */
export interface Relative {
  found: Found;
  /** How the two are related; undefined if they only use the same name somewhere. */
  reason: string | undefined;
  /** The relation is so close that it is worth a look even if the code differs. */
  isClose: boolean;
}

/**
 * If a struct member stores at most this many functions, or a name has at most this many definitions, all of them count
 * as close. In a larger group, only functions with the same code are reported.
 */
const FEW = 8;
const MOST_OF_A_KIND = 300;
/** A name that is used in more chunks than this is followed only within the folder. */
const RARE = 150;
const MOST_SEARCHED_EDITS = 10;

export function* relativesOf(snapshot: Snapshot, changed: Found, edits: readonly Edit[]): Generator<Relative> {
  const isBeside = ({ path }: Found): boolean => posix.dirname(path) === posix.dirname(changed.path);
  const nearestFirst = (all: Found[]): Found[] =>
    [...all.filter(isBeside), ...all.filter((found) => !isBeside(found))].slice(0, MOST_OF_A_KIND);

  for (const [role, all] of inSameMembers(snapshot, changed)) {
    const reason = `is also stored in ${role}`;
    for (const found of nearestFirst(all)) yield { found, reason, isClose: all.length <= FEW };
  }
  const namesakes = callablesNamed(snapshot, changed.name).filter(({ kind }) => kind === changed.kind);
  for (const found of nearestFirst(namesakes)) {
    // Static functions in other files, and other classes' methods, share names by chance. Any other function of this
    // name is a variant for a platform or a config option.
    const isVariant = found.parent === changed.parent && (found.path === changed.path || !isFileLocal(found));
    yield {
      found,
      reason: "has the same name",
      isClose: isVariant && namesakes.length <= FEW && found.name !== "main",
    };
  }
  for (const found of definitionsInFile(snapshot, changed.path)) {
    if (found.kind === changed.kind) yield byName(found, changed);
  }
  for (const edit of edits.slice(0, MOST_SEARCHED_EDITS)) {
    for (const found of usersOfRarestName(snapshot, changed, edit)) yield byName(found, changed);
  }
}

/** Relates two functions if their names differ in one word, like `tcp_v4_connect` and `tcp_v6_connect`. */
function byName(found: Found, changed: Found): Relative {
  const [one = [], other = []] = [found, changed].map(({ name }) => name.split(/_+|(?<=[a-z])(?=[A-Z])/));
  const isSimilar =
    one.length > 1 && one.length === other.length && one.filter((word, at) => word !== other[at]).length === 1;
  return { found, reason: isSimilar ? "has a similar name" : undefined, isClose: false };
}

/** For each struct member that the function is stored in, all the functions that are stored in that member. */
function inSameMembers(snapshot: Snapshot, changed: Found): Map<string, Found[]> {
  const roles = new Map<string, Found[]>();
  const isVisible = visibilityOf(changed, callablesNamed(snapshot, changed.name));
  for (const { kind, link = "", owner, path } of snapshot.code.references(changed.name, isVisible)) {
    const slot = kind === "stored" ? slotAt(snapshot, link, owner, path) : undefined;
    if (!slot?.type || !slot.name.startsWith(".") || roles.has(describeSlot(slot))) continue;
    const held = [...contentsOf(snapshot, slot)].filter(({ type }) => type);
    const distinct = new Map(held.map((use) => [`${use.link} ${use.path}`, use]));
    const functions = [...distinct.values()].flatMap(
      (use) => callablesSeenFrom(snapshot, use.link ?? "", { file: use.path })[0] ?? [],
    );
    roles.set(describeSlot(slot), [...new Set(functions)]);
  }
  return roles;
}

function usersOfRarestName(snapshot: Snapshot, changed: Found, edit: Edit): Set<Found> {
  const names = new Set(marksOf(edit).flatMap((line) => line.names));
  const spreads = [...names].map((name) => ({ name, spread: snapshot.code.referenceSpread(name) }));
  // The rarest name may be used only by this function, so the second rarest is searched too.
  const rarest = spreads
    .filter(({ spread }) => spread > 0)
    .sort((one, other) => one.spread - other.spread)
    .slice(0, 2);
  const users = new Set<Found>();
  for (const { name, spread } of rarest) {
    const isSearched = (path: string): boolean => spread <= RARE || posix.dirname(path) === posix.dirname(changed.path);
    for (const { path, line } of snapshot.code.references(name, isSearched)) {
      const [holder] = definitionsAt(snapshot, path, line);
      if (holder?.kind === changed.kind && users.add(holder).size >= MOST_OF_A_KIND) return users;
    }
  }
  return users;
}
