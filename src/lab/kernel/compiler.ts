import { readdirSync } from "node:fs";
import { EnvironmentError } from "../../contract/errors.js";
import { runProcess } from "../process.js";
import { findTool } from "../workspace.js";
import { optionsOf } from "./config.js";

/** Options that GCC cannot build, and that Kconfig would drop in silence. */
const NEEDS_CLANG = ["KMSAN", "CFI_CLANG", "LTO_CLANG_THIN", "LTO_CLANG_FULL"];
const LLVM_TOOLS = ["clang", "ld.lld", "llvm-ar", "llvm-nm", "llvm-objcopy"];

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

/** Values of kbuild's LLVM for which every tool is installed, the nearest to the wanted version first. */
function installedLlvm(wanted: number, folders: string[]): string[] {
  const namesIn = (folder: string): string[] => {
    try {
      return readdirSync(folder);
    } catch {
      return [];
    }
  };
  const versions = folders.flatMap(namesIn).flatMap((name) => /^clang-(\d+)$/.exec(name)?.[1] ?? []);
  const suffixes = versions
    .sort((a, b) => Math.abs(+a - wanted) - Math.abs(+b - wanted))
    .map((version) => `-${version}`);
  return [...suffixes, ""]
    .filter((suffix) => LLVM_TOOLS.every((tool) => findTool(tool + suffix, folders)))
    .map((suffix) => suffix || "1");
}

/** Make's arguments for the compiler that the config needs. A module needs the one that built its kernel. */
export function argumentsForCompiler(config: string, isPrebuilt: boolean, folders: string[]): string[] {
  const options = optionsOf(config);
  const named = compilerOf(config);
  const option = NEEDS_CLANG.find((name) => options.get(name) === "y");
  if (!option && !(isPrebuilt && named?.family === "Clang")) return [];
  const [llvm] = installedLlvm(named?.family === "Clang" ? named.major : 1000, folders);
  if (llvm) return [`LLVM=${llvm}`];
  throw new EnvironmentError(
    "missing-tool",
    `${option ? `CONFIG_${option}` : "A module for this kernel"} needs Clang with LLVM's tools, which were not found.`,
    "Install them: apt install clang-19 lld-19 llvm-19.",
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
