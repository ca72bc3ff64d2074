import { mkdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { EnvironmentError } from "../../contract/errors.js";
import type { Architecture } from "../../contract/validation.js";
import { runProcess } from "../../data/process.js";
import { readConfigValues } from "../../parse/kbuild/kconfig-options.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";
import { findClang, makeArgumentFor } from "../kernel/clang.js";
import { isVisible, sandboxCommand, sandboxWorks } from "../sandbox.js";
import { findTool, searchPath } from "../workspace.js";
import type { KernelTree } from "./kernel-tree.js";

/** Runs the revision's own `make olddefconfig` on a config, and returns the resulting option values. */
export type Olddefconfig = (config: string) => Promise<Map<string, string>>;

export interface Tools {
  arch: Architecture;
  crossPrefix: string;
  /** Empty for GCC. */
  makeArgs: string[];
  paths: string[];
}

const SECONDS = 600;
/** All that `make olddefconfig` reads: a twentieth of the tree's files. */
const NEEDED = /^(?:Makefile$|scripts\/|arch\/[^/]+\/(?:Makefile[^/]*$|tools\/))|(?:^|\/)Kconfig[^/]*$|\.kconfig$/;

/** Finds the tools for `make olddefconfig`. Kconfig probes the compiler, so it needs the one that builds the kernel. */
export function chooseTools(arch: Architecture, wantsClang: boolean): Tools {
  const folders = searchPath({ sandboxed: false, expose: [] });
  function need(name: string, packages: string): string {
    const path = findTool(name, folders);
    if (path) return path;
    const problem = `${name} was not found, and Kconfig needs it to check the config.`;
    throw new EnvironmentError("missing-tool", problem, `Install it: apt install ${packages}.`);
  }
  const paths = ["make", "flex", "bison", "gcc"].map((name) => need(name, name));
  const facts = ARCHITECTURE_FACTS[arch];
  const crossPrefix = process.arch === facts.host ? "" : facts.crossPrefix;
  const lacksGcc = !findTool(`${crossPrefix}gcc`, folders);
  const clang = wantsClang || lacksGcc ? findClang(folders) : undefined;
  // Without lld, Clang links with the binutils that come with GCC.
  if (!clang || clang.lacks.length > 0) paths.push(need(`${crossPrefix}gcc`, facts.crossPackages));
  if (clang) paths.push(clang.path);
  return { arch, crossPrefix, makeArgs: clang ? [makeArgumentFor(clang)] : [], paths };
}

async function exportFiles(tree: KernelTree, scratch: string): Promise<void> {
  for (const [path, { executable }] of tree.files) {
    if (!NEEDED.test(path)) continue;
    await mkdir(dirname(join(scratch, path)), { recursive: true });
    await writeFile(join(scratch, path), await tree.read(path), { mode: executable ? 0o755 : 0o644 });
  }
}

export async function openOlddefconfig(
  tree: KernelTree,
  tools: Tools,
  scratch: string,
  signal: AbortSignal | undefined,
): Promise<Olddefconfig> {
  await exportFiles(tree, scratch);
  // This runs the revision's own scripts, so it is sandboxed if bubblewrap works and can see the tools.
  const sandboxed = tools.paths.every((path) => isVisible(path, [])) && (await sandboxWorks());
  const variables = [`ARCH=${tools.arch}`, `CROSS_COMPILE=${tools.crossPrefix}`, ...tools.makeArgs];
  // Kconfig runs a few times only, so optimising it would cost more than it saves.
  const make = ["make", "-j2", ...variables, "HOSTCFLAGS=-O0", "olddefconfig"];
  const argv = sandboxed ? sandboxCommand(make, "/build", [{ from: scratch, to: "/build", access: "write" }]) : make;
  const env = { PATH: searchPath({ sandboxed: false, expose: [] }).join(delimiter), LC_ALL: "C" };
  const path = join(scratch, ".config");

  return async (config) => {
    await writeFile(path, config);
    const { status, output } = await runProcess(argv, { cwd: scratch, env, seconds: SECONDS, signal });
    if (status === 0) return readConfigValues(await readFile(path, "utf8"));
    const lines = output.trim().split("\n");
    const said = lines.filter((line) => !/^make.*\*\*\*.*Error \d+$/.test(line)).slice(-3);
    throw new EnvironmentError(
      "tool-failed",
      `The revision's \`make olddefconfig\` failed: ${said.join(" ").replace(/\.$/, "") || "it printed nothing"}.`,
      "See whether it works in a checkout of that revision, and what `faultline doctor` says.",
    );
  };
}
