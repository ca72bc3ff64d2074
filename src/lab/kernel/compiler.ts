import { EnvironmentError } from "../../contract/errors.js";
import { runProcess } from "../../data/process.js";
import { findClang, makeArgumentFor } from "./clang.js";
import { optionsOf } from "./config.js";

/** Options that GCC cannot build, and that Kconfig would drop in silence. */
const NEEDS_CLANG = ["KMSAN", "CFI_CLANG", "LTO_CLANG_THIN", "LTO_CLANG_FULL"];

interface Compiler {
  family: "GCC" | "Clang";
  major: number;
}

function compilerOf(config: string): Compiler | undefined {
  const options = optionsOf(config);
  const family = options.get("CC_IS_CLANG") === "y" ? "Clang" : "GCC";
  const major = Math.floor(Number(options.get(`${family.toUpperCase()}_VERSION`)) / 10_000);
  return major > 0 ? { family, major } : undefined;
}

/** Make's arguments for the compiler that the config needs. A module needs the one that built its kernel. */
export function argumentsForCompiler(config: string, isPrebuilt: boolean, folders: string[]): string[] {
  const options = optionsOf(config);
  const named = compilerOf(config);
  const option = NEEDS_CLANG.find((name) => options.get(name) === "y");
  if (!option && !(isPrebuilt && named?.family === "Clang")) return [];
  const clang = findClang(folders, named?.family === "Clang" ? named.major : undefined);
  if (clang) return [makeArgumentFor(clang)];
  throw new EnvironmentError(
    "missing-tool",
    `${option ? `CONFIG_${option}` : "A module for this kernel"} needs Clang, which was not found.`,
    "Install it: apt install clang-19 lld-19 llvm-19.",
  );
}

/** A sentence on how this compiler differs from the one that the config was made with; none if they are alike. */
export async function compilerDifference(config: string, path: string): Promise<string[]> {
  const named = compilerOf(config);
  if (!named) return [];
  const { output } = await runProcess([path, "-dumpversion"], { seconds: 60 });
  const used: Compiler = { family: /clang[^/]*$/.test(path) ? "Clang" : "GCC", major: Number.parseInt(output, 10) };
  if (used.family === named.family && used.major === named.major) return [];
  const argument = named.family === "Clang" ? `LLVM=-${named.major}` : `CC=gcc-${named.major}`;
  return [
    `The config was made with ${named.family} ${named.major}, and is built with ${used.family} ${used.major}. Inlining ` +
      `and some options may differ; for its own compiler, give --make-arg ${argument}.`,
  ];
}
