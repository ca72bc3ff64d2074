import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Supervision } from "../../contract/progress.js";
import type { ProcessResult } from "../../data/process.js";
import { isPlainFile, readBuilt } from "../built-files.js";
import type { BuildStep, Harness } from "../harness.js";

/** What a guest boots from. All paths are the host's. */
export interface KernelProducts {
  image: string;
  /** Absent where the kernel came without its symbols. */
  vmlinux: string | undefined;
  release: string;
  config: string;
  /** The modules that this repository builds. */
  modules: string[];
  /** The modules that came with a prebuilt kernel. */
  givenModules: string[];
  /** The text of `modules.builtin`. */
  builtinModules: string;
  /** Programs and libraries that a module's own build made. */
  programs: string[];
}

/** Builds `KernelProducts`, either from a Linux tree or from a module's tree and a prebuilt kernel. */
export interface KernelBuild {
  build(step: BuildStep, supervision: Supervision): Promise<ProcessResult>;
  compile?: Harness["compile"];
  products(): Promise<KernelProducts>;
  /** Changes when a prebuilt kernel does. */
  identity: unknown;
  /** The paths of a prebuilt kernel that must be mounted in the sandbox. */
  readable: string[];
  testEnvironment: Record<string, string>;
  /** Whether the last build compiled this C file. */
  isBuilt(path: string): Promise<boolean>;
}

/** The modules in a kernel's build folder. Since Linux 6.2, modules.order lists .o files instead of .ko files. */
export async function modulesOfBuild(folder: string): Promise<string[]> {
  const names = (await readBuilt(folder, "modules.order")).match(/^.+(?=\.k?o$)/gm) ?? [];
  const built = await Promise.all(names.map(async (name) => ((await isPlainFile(folder, `${name}.ko`)) ? [name] : [])));
  return built.flat().map((name) => join(folder, `${name}.ko`));
}

/** Hashes build products. Builds use a fixed timestamp, user and host, so the same code gives the same hash. */
export async function hashFiles(paths: string[]): Promise<string> {
  const hash = createHash("sha1");
  for (const path of paths) if ((await stat(path).catch(() => undefined))?.isFile()) hash.update(await readFile(path));
  return hash.digest("hex");
}
