import type { Definition, DefinitionKind } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";

export type Found = Located<Definition>;

/** From where a name is seen. */
export interface Viewpoint {
  file?: string | undefined;
  arch?: string | undefined;
}

const DEFAULT_ARCHITECTURE = "x86";
const ARCHITECTURE_NAMES: Readonly<Record<string, string>> = {
  amd64: "x86",
  x86_64: "x86",
  i386: "x86",
  aarch64: "arm64",
  ppc64: "powerpc",
  ppc64le: "powerpc",
  riscv64: "riscv",
  s390x: "s390",
};

/** Trees that hold other programs, with their own copies of the kernel's names. */
const OTHER_PROGRAMS = /^(tools|scripts|samples|Documentation|usr)\//;
const BOOT_PROGRAMS = /^arch\/\w+\/(boot|purgatory|realmode|um|tools)\/|\/(vdso\w*|libstub|nvhe)\//;
/** Files that stand in for the usual ones in unusual configurations. */
const UNUSUAL_VARIANT = /(nommu|slob|slab|tiny|[_-]32|_up|stubs?|dummy)\.[chS]$|^include\/asm-generic\//;
const UNUSUAL_CONDITION = /(^|&& )(!|0$|0 )/;

const KIND_ORDER: Partial<Record<DefinitionKind, number>> = { function: 0, macro: 2, enumerator: 2, member: 3 };

const isHeader = (path: string): boolean => path.endsWith(".h");
const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

function architectureOf(path: string): string | undefined {
  const name = /^(?:arch\/|include\/asm-(?!generic))(\w+)\//.exec(path)?.[1];
  return name && (ARCHITECTURE_NAMES[name] ?? name);
}

/** A misspelt architecture, or one that lacks the name, would otherwise get another's definition in silence. */
export function describeOtherArchitecture({ path }: Found, arch: string): string[] {
  const found = architectureOf(path);
  return found && found !== (ARCHITECTURE_NAMES[arch] ?? arch)
    ? [`No definition is for ${arch}; the first is for ${found}.`]
    : [];
}

/** Whether only its own file sees it: anything in a C source file but a function or variable with linkage. */
export function isFileLocal({ path, kind, linkage }: Found): boolean {
  if (!/\.[cS]$/.test(path)) return false;
  return linkage === "static" || (kind !== "function" && kind !== "variable");
}

/** 0 for a file built into the same program as the viewpoint's, and more the further off it is. */
export function remoteness(path: string, { file = "", arch }: Viewpoint): number {
  if (OTHER_PROGRAMS.exec(path)?.[1] !== OTHER_PROGRAMS.exec(file)?.[1]) return OTHER_PROGRAMS.test(path) ? 4 : 3;
  const wanted = arch ? (ARCHITECTURE_NAMES[arch] ?? arch) : (architectureOf(file) ?? DEFAULT_ARCHITECTURE);
  if ((architectureOf(path) ?? wanted) !== wanted) return 2;
  return BOOT_PROGRAMS.test(path) && BOOT_PROGRAMS.exec(path)?.[0] !== BOOT_PROGRAMS.exec(file)?.[0] ? 1 : 0;
}

function sharedFolders(one: string, other: string): number {
  let count = 0;
  for (let at = 0; at < one.length && one[at] === other[at]; at++) if (one[at] === "/") count++;
  return count;
}

/** Compared from the left, lowest first. */
function demerits(definition: Found, viewpoint: Viewpoint): number[] {
  const { path, kind, linkage, condition = "" } = definition;
  const { file = "" } = viewpoint;
  const isBeside = file !== "" && folderOf(path) !== "" && file.startsWith(folderOf(path));
  const isPrivateHeader = isHeader(path) && !isBeside && !/^(arch\/\w+\/)?include\//.test(path);
  return [
    path !== file,
    remoteness(path, viewpoint),
    isFileLocal(definition) && (file !== "" || kind !== "function"),
    linkage === "weak",
    file !== "" && isPrivateHeader && sharedFolders(path, file) < 2,
    KIND_ORDER[kind] ?? 1,
    isFileLocal(definition),
    // A header's inline function beside a real one is the stub for when that is not built.
    linkage === "static" && condition !== "",
    !isBeside,
    isPrivateHeader && file === "",
    UNUSUAL_VARIANT.test(path),
    UNUSUAL_CONDITION.test(condition),
    architectureOf(path) === undefined,
    -sharedFolders(path, file),
  ].map(Number);
}

/** Best first. Equals keep their order. */
export function rankDefinitions(definitions: readonly Found[], viewpoint: Viewpoint): readonly Found[] {
  if (definitions.length < 2) return definitions;
  const scored = definitions.map((definition) => ({ definition, marks: demerits(definition, viewpoint) }));
  scored.sort((one, other) => {
    const at = one.marks.findIndex((mark, index) => mark !== other.marks[index]);
    return (one.marks[at] ?? 0) - (other.marks[at] ?? 0);
  });
  return scored.map(({ definition }) => definition);
}

/** Tells whether the name, used in a given file, can mean `target` rather than another of its `namesakes`. */
export function visibilityOf(target: Found, namesakes: readonly Found[]): (path: string) => boolean {
  const definingFiles = new Set(namesakes.filter(isFileLocal).map(({ path }) => path));
  const shared = namesakes.filter((definition) => !isFileLocal(definition));
  return (path) => {
    if (path === target.path) return true;
    if (definingFiles.has(path)) return false;
    // One source file may include another, which is then usually beside it.
    if (isFileLocal(target)) return shared.length === 0 && folderOf(path) === folderOf(target.path);
    const distance = remoteness(target.path, { file: path, arch: architectureOf(path) ?? architectureOf(target.path) });
    return distance < 2 || !shared.some((other) => remoteness(other.path, { file: path }) < distance);
  };
}
