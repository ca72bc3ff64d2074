import type { Definition, DefinitionKind } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";
import {
  architectureOf,
  foldersSeenFrom,
  isForOtherPlatform,
  systemOf,
  Variants,
  type Viewpoint,
} from "./platforms.js";

export type Found = Located<Definition>;

/** Top-level folders that contain other programs, with their own definitions of the kernel's names. */
const OTHER_PROGRAMS = /^(tools|scripts|samples|Documentation|usr)\//;
const BOOT_PROGRAMS = /(?:^|\/)arch\/\w+\/(boot|purgatory|realmode|um|tools)\/|\/(vdso\w*|libstub|nvhe)\//;
/** Files that stand in for the usual ones in unusual configurations. */
const UNUSUAL_VARIANT = /(nommu|slob|slab|tiny|[_-]32|_up|stubs?|dummy)\.[chS]$|^include\/asm-generic\//;
const UNUSUAL_CONDITION = /(^|&& )(!|0$|0 )/;

const KIND_ORDER: Partial<Record<DefinitionKind, number>> = { function: 0, macro: 2, enumerator: 2, member: 3 };

const isHeader = (path: string): boolean => /\.h(h|pp|xx)?$/.test(path);
const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

/**
 * Whether a definition is visible only in its own file: anything in a source file but a non-static function or
 * variable.
 */
export function isFileLocal({ path, kind, linkage }: Found): boolean {
  if (!/\.([cCS]|cc|cpp|cxx)$/.test(path)) return false;
  return linkage === "static" || (kind !== "function" && kind !== "variable");
}

/**
 * How unlikely a file is to be built with the viewpoint's file: 0 for the same program, 1 for boot or vDSO code, 2 for
 * another platform, and 3 or 4 for another program.
 */
export function remoteness(path: string, viewpoint: Viewpoint): number {
  const { file = "" } = viewpoint;
  if (OTHER_PROGRAMS.exec(path)?.[1] !== OTHER_PROGRAMS.exec(file)?.[1]) return OTHER_PROGRAMS.test(path) ? 4 : 3;
  if (isForOtherPlatform(path, viewpoint)) return 2;
  return BOOT_PROGRAMS.test(path) && BOOT_PROGRAMS.exec(path)?.[0] !== BOOT_PROGRAMS.exec(file)?.[0] ? 1 : 0;
}

function sharedFolders(one: string, other: string): number {
  let count = 0;
  for (let at = 0; at < one.length && one[at] === other[at]; at++) if (one[at] === "/") count++;
  return count;
}

/** A definition's sort key, compared element by element. Lower is better. */
function demerits(definition: Found, viewpoint: Viewpoint, isDisplaced: boolean): number[] {
  const { path, kind, linkage, condition = "" } = definition;
  const { file = "" } = viewpoint;
  const isBeside = file !== "" && folderOf(path) !== "" && file.startsWith(folderOf(path));
  // An `include` folder serves all that lies below its parent, which need not be the root.
  const served = /^(|.*?\/)(?:arch\/\w+\/)?include\//.exec(path)?.[1];
  const isPrivateHeader = isHeader(path) && !isBeside && (served === undefined || !file.startsWith(served));
  return [
    path !== file,
    remoteness(path, viewpoint),
    isDisplaced,
    isFileLocal(definition) && (file !== "" || kind !== "function"),
    linkage === "weak",
    file !== "" && isPrivateHeader && sharedFolders(path, file) < 2,
    KIND_ORDER[kind] ?? 1,
    isFileLocal(definition),
    // A conditional static function (a header's inline) next to a real one is the stub for when that is configured out.
    linkage === "static" && condition !== "",
    !isBeside,
    isPrivateHeader && file === "",
    UNUSUAL_VARIANT.test(path),
    UNUSUAL_CONDITION.test(condition),
    architectureOf(path) === undefined,
    -sharedFolders(path, file),
  ].map(Number);
}

export const variantsOf = (namesakes: readonly Found[]): Variants =>
  new Variants(namesakes.flatMap((found) => (isFileLocal(found) ? [] : found.path)));

/** Sorts definitions by how likely the viewpoint means each, best first. Ties keep their order. */
export function rankDefinitions(definitions: readonly Found[], viewpoint: Viewpoint): readonly Found[] {
  if (definitions.length < 2) return definitions;
  const [variants, folders] = [variantsOf(definitions), foldersSeenFrom(viewpoint, true)];
  const scored = definitions.map((definition) => ({
    definition,
    marks: demerits(definition, viewpoint, variants.isDisplaced(definition.path, folders)),
  }));
  scored.sort((one, other) => {
    const at = one.marks.findIndex((mark, index) => mark !== other.marks[index]);
    return (one.marks[at] ?? 0) - (other.marks[at] ?? 0);
  });
  return scored.map(({ definition }) => definition);
}

/**
 * Returns a test of whether the name, used in a given file, can mean `target` rather than another of its definitions.
 */
export function visibilityOf(target: Found, namesakes: readonly Found[]): (path: string) => boolean {
  const definingFiles = new Set(namesakes.filter(isFileLocal).map(({ path }) => path));
  const shared = namesakes.filter((definition) => !isFileLocal(definition));
  const variants = variantsOf(shared);
  return (path) => {
    if (path === target.path) return true;
    if (definingFiles.has(path)) return false;
    // A file-local definition may still be visible in its folder, since one source file may include another.
    if (isFileLocal(target)) return shared.length === 0 && folderOf(path) === folderOf(target.path);
    if (shared.length > 1 && variants.isDisplaced(target.path, foldersSeenFrom({ file: path }))) return false;
    // Generic code is built for every platform, so it is judged as if it were for the target's.
    const arch = architectureOf(path) ?? architectureOf(target.path);
    const distance = remoteness(target.path, { file: path, arch, os: systemOf(path) ?? systemOf(target.path) });
    return distance < 2 || !shared.some((other) => remoteness(other.path, { file: path }) < distance);
  };
}
