import { readdirSync } from "node:fs";
import { findTool } from "../workspace.js";

/** The tools that `LLVM=1` runs besides clang, by Debian package. */
const COMPANIONS: Record<string, string[]> = {
  lld: ["ld.lld"],
  llvm: ["llvm-ar", "llvm-nm", "llvm-objcopy", "llvm-objdump", "llvm-readelf", "llvm-strip"],
};

export interface Clang {
  path: string;
  /** As in clang-19; empty for plain clang. */
  suffix: string;
  /** The packages that `LLVM=` needs and that are not installed. */
  lacks: string[];
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * Finds a Clang, preferring one whose linker and tools are installed. Among those it takes the nearest to the `wanted`
 * version, or without one, the unsuffixed `clang` and then the newest.
 */
export function findClang(folders: string[], wanted?: number): Clang | undefined {
  const versions = folders.flatMap(namesIn).flatMap((name) => /^clang-(\d+)$/.exec(name)?.[1] ?? []);
  const distance = (version: string): number => Math.abs(Number(version) - (wanted ?? 1000));
  const named = versions.toSorted((a, b) => distance(a) - distance(b)).map((version) => `-${version}`);
  const suffixes = wanted === undefined ? ["", ...named] : [...named, ""];
  const installed = suffixes.flatMap((suffix): Clang[] => {
    const path = findTool(`clang${suffix}`, folders);
    const lacks = Object.entries(COMPANIONS)
      .filter(([, tools]) => tools.some((tool) => !findTool(tool + suffix, folders)))
      .map(([name]) => name + suffix);
    return path ? [{ path, suffix, lacks }] : [];
  });
  return installed.find(({ lacks }) => lacks.length === 0) ?? installed[0];
}

export const makeArgumentFor = ({ suffix, lacks }: Clang): string =>
  lacks.length === 0 ? `LLVM=${suffix || "1"}` : `CC=clang${suffix}`;
