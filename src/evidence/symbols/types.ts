import type { Snapshot } from "../snapshot.js";
import { definitionsInFile, definitionsOf, type Found } from "./definitions.js";
import { memoize } from "./memo.js";
import { isFileLocal, rankDefinitions } from "./ranking.js";

/** A struct or union. `definition` is absent for one that the tree only names. */
export interface RecordType {
  name: string;
  definition: Found | undefined;
}

const MAX_TYPEDEFS = 6;

/** Globals that are macros over inline assembly, whose type no declaration shows. */
const MACRO_TYPES: Readonly<Record<string, string>> = { current: "task_struct" };

/**
 * Resolves a `Reference.owner` to its struct, as seen from `path`; undefined if the declarations do not determine it.
 */
export function resolveOwner(snapshot: Snapshot, owner: string | undefined, path: string): RecordType | undefined {
  if (!owner) return undefined;
  const [root = "", ...members] = owner.split(".");
  let type = root.startsWith("@") ? typeOfGlobal(snapshot, root.slice(1), path) : typeNamed(snapshot, root, path);
  for (const name of members) {
    const member = type && membersOf(snapshot, type).find((candidate) => candidate.name === name);
    if (!member?.type) return undefined;
    type = member.type === type?.name ? type : typeNamed(snapshot, member.type, path, member.path);
  }
  return type;
}

function best(candidates: readonly Found[], file: string): Found | undefined {
  return rankDefinitions(
    candidates.filter((found) => found.path === file || !isFileLocal(found)),
    { file },
  )[0];
}

function typeOfGlobal(snapshot: Snapshot, name: string, path: string): RecordType | undefined {
  const candidates = definitionsOf(snapshot, name).filter(({ kind }) => kind === "variable" || kind === "function");
  const global = Object.hasOwn(MACRO_TYPES, name) ? { type: MACRO_TYPES[name], path, name } : best(candidates, path);
  return global?.type ? typeNamed(snapshot, global.type, path, global.path) : undefined;
}

const typesNamed = memoize(20_000, (snapshot, name) =>
  definitionsOf(snapshot, name).filter(
    ({ kind, type }) =>
      kind === "struct" ||
      kind === "union" ||
      kind === "class" ||
      kind === "typedef" ||
      (kind === "variable" && type === name),
  ),
);

/**
 * Resolves a type name through typedefs, as seen from `namedIn` or else from `path`. A variable's name stands for its
 * anonymous struct.
 */
function typeNamed(snapshot: Snapshot, name: string, path: string, namedIn = path, depth = 0): RecordType {
  const candidates = typesNamed(snapshot, name);
  const definition = candidates.length === 1 ? candidates[0] : (best(candidates, namedIn) ?? best(candidates, path));
  const target = definition?.type;
  if (!definition || !target || depth > MAX_TYPEDEFS) return { name, definition };
  if (target !== name) return typeNamed(snapshot, target, path, definition.path, depth + 1);
  const tagged = candidates.filter(({ kind }) => kind === "struct" || kind === "union");
  return { name, definition: best(tagged, definition.path) ?? definition };
}

const memberLists = new WeakMap<Found, readonly Found[]>();

/** A struct's members in order of declaration, including those of anonymous inner structs. */
export function membersOf(snapshot: Snapshot, { name, definition }: RecordType): readonly Found[] {
  if (!definition) return [];
  let members = memberLists.get(definition);
  if (!members) {
    const near = definitionsInFile(snapshot, definition.path);
    members = near.filter(({ kind, parent }) => kind === "member" && parent === name);
    memberLists.set(definition, members);
  }
  return members;
}

/**
 * Whether two structs may be the same. They differ if their names do, or if they are defined in different files and one
 * is file-local.
 */
export function mayBeSame(one: RecordType | undefined, other: RecordType | undefined): boolean {
  if (!one || !other) return true;
  if (one.name !== other.name) return false;
  if (!one.definition || !other.definition || one.definition.path === other.definition.path) return true;
  return !isFileLocal(one.definition) && !isFileLocal(other.definition);
}
