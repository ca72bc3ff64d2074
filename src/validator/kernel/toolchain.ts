import { statSync } from "node:fs";
import { EnvironmentError } from "../../contract/errors.js";
import type { KernelTarget } from "../../contract/validation.js";
import { isVisible } from "../sandbox.js";
import { type Confinement, findTool, searchPath } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";

export const BUILD_TOOLS = ["make", "flex", "bison", "bc"];

export interface Toolchain {
  crossPrefix: string;
  /** Changes when the compiler or QEMU does. */
  identity: unknown;
}

/** Finds every tool now, so that a missing one is one line at the start and not an error ten minutes in. */
export function requireToolchain(target: KernelTarget, confinement: Confinement): Toolchain {
  const facts = ARCHITECTURE_FACTS[target.arch];
  const given = target.makeArgs.findLast((argument) => argument.startsWith("CROSS_COMPILE="));
  const crossPrefix = given?.slice("CROSS_COMPILE=".length) ?? (process.arch === facts.host ? "" : facts.crossPrefix);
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

  for (const name of BUILD_TOOLS) need(name, name, searchPath(confinement));
  // The compiler must be the one that the user's own shell finds: another may not show the crash.
  const tools = [need(`${crossPrefix}gcc`, crossPrefix ? facts.crossPackages : "gcc", onHost)];
  if (target.reproducer !== undefined) tools.push(need(facts.qemu, facts.qemuPackage, searchPath(confinement)));
  return { crossPrefix, identity: tools.map((path) => [path, statSync(path).size, statSync(path).mtimeMs]) };
}
