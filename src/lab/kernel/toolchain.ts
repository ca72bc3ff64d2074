import { statSync } from "node:fs";
import { basename } from "node:path";
import { EnvironmentError } from "../../contract/errors.js";
import type { KernelTarget } from "../../contract/validation.js";
import { isVisible } from "../sandbox.js";
import { type Confinement, findTool, searchPath } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { argumentsForCompiler, compilerDifference } from "./compiler.js";

export const BUILD_TOOLS = ["make", "flex", "bison", "bc"];

export interface Toolchain {
  crossPrefix: string;
  /** The user's make arguments, after any that select the compiler that the config needs. */
  makeArgs: string[];
  /** How the compiler differs from the one that the config names. */
  notes: string[];
  /** Changes when the compiler or QEMU does. */
  identity: unknown;
}

function makeVariable(variable: string, makeArgs: string[]): string | undefined {
  return makeArgs.findLast((argument) => argument.startsWith(`${variable}=`))?.slice(variable.length + 1);
}

/** The kernel's compiler, where make's arguments choose another than GCC. LLVM is 1, a folder or a suffix. */
function chosenCompiler(makeArgs: string[]): string | undefined {
  const given = makeVariable("CC", makeArgs)
    ?.split(" ")
    .find((word) => word && !/cache$|distcc$/.test(word));
  const llvm = makeVariable("LLVM", makeArgs);
  if (given || !llvm) return given;
  return `${llvm.endsWith("/") ? llvm : ""}clang${llvm.startsWith("-") ? llvm : ""}`;
}

/** Finds every tool now, so that a missing one is one line at the start and not an error ten minutes in. */
export async function requireToolchain(
  target: KernelTarget,
  config: string,
  confinement: Confinement,
): Promise<Toolchain> {
  const facts = ARCHITECTURE_FACTS[target.arch];
  const crossPrefix =
    makeVariable("CROSS_COMPILE", target.makeArgs) ?? (process.arch === facts.host ? "" : facts.crossPrefix);
  const onHost = searchPath({ sandboxed: false, expose: [] });

  function need(name: string, packages: string, folders: string[]): string {
    const path = findTool(name, folders) ?? findTool(name, onHost);
    if (!path)
      throw new EnvironmentError("missing-tool", `${name} was not found.`, `Install it: apt install ${packages}.`);
    if (!confinement.sandboxed || isVisible(path, confinement.expose)) return path;
    throw new EnvironmentError(
      "missing-tool",
      `${path} is outside the sandbox in which kernels are built.`,
      "Pass --expose with the folder that it is installed in.",
    );
  }

  for (const name of target.prebuilt ? ["make"] : BUILD_TOOLS) need(name, name, searchPath(confinement));
  // The compiler must be the one that the user's own shell finds: another may not show the crash.
  const tools = [need(`${crossPrefix}gcc`, crossPrefix ? facts.crossPackages : "gcc", onHost)];
  const followed = chosenCompiler(target.makeArgs)
    ? []
    : argumentsForCompiler(config, Boolean(target.prebuilt), onHost);
  const makeArgs = [...followed, ...target.makeArgs];
  const chosen = chosenCompiler(makeArgs);
  if (chosen) tools.push(need(chosen, chosen.includes("clang") ? "clang lld llvm" : basename(chosen), onHost));
  const notes = await compilerDifference(config, tools.at(-1) ?? "");
  if (target.reproducer !== undefined) tools.push(need(facts.qemu, facts.qemuPackage, searchPath(confinement)));
  return {
    crossPrefix,
    makeArgs,
    notes,
    identity: tools.map((path) => [path, statSync(path).size, statSync(path).mtimeMs]),
  };
}
