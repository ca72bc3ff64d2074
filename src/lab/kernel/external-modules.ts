import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import type { KernelTarget } from "../../contract/validation.js";
import type { ProcessResult } from "../../data/process.js";
import { COMMAND_SECONDS } from "../harness.js";
import type { Workspace } from "../workspace.js";
import { BUILD_STAMP } from "./kbuild.js";
import type { PrebuiltKernel } from "./prebuilt-kernel.js";
import type { KernelBuild, KernelProducts } from "./products.js";
import type { Toolchain } from "./toolchain.js";

/** The names by which modules' Makefiles ask for the kernel's folder and its release. */
const FOLDER_VARIABLES = ["KDIR", "KERNELDIR", "KERNEL_DIR", "KERNEL_SRC", "KSRC"];
const RELEASE_VARIABLES = ["KVER", "KVERSION", "KERNEL_RELEASE"];

export interface ExternalSetup {
  target: KernelTarget;
  kernel: PrebuiltKernel;
  toolchain: Toolchain;
  jobs: number;
  removeProducts(): Promise<void>;
}

/** Builds a repository as out-of-tree modules for a kernel that is already built. */
export function openExternalModules(workspace: Workspace, setup: ExternalSetup): KernelBuild {
  const { target, kernel, toolchain, jobs, removeProducts } = setup;
  const { module = ".", build: command } = target.prebuilt ?? {};
  const folder = join(workspace.hostPath("src"), module);
  const { readable } = kernel;
  const env = {
    ...BUILD_STAMP,
    ...Object.fromEntries(FOLDER_VARIABLES.map((name) => [name, kernel.headers])),
    ...Object.fromEntries(RELEASE_VARIABLES.map((name) => [name, kernel.release])),
    ...(toolchain.crossPrefix && { ARCH: target.arch, CROSS_COMPILE: toolchain.crossPrefix }),
    JOBS: String(jobs),
  };

  async function find(top: string, ...tests: string[]): Promise<string[]> {
    const { output } = await workspace.run(["find", workspace.inside(top), ...tests, "-print0"], {
      cwd: "src",
      writable: [],
    });
    return output.split("\0").slice(0, -1).sort().map(workspace.outside);
  }
  const findModules = (): Promise<string[]> => find(folder, "-type", "f", "-name", "*.ko");

  async function build(supervision: Supervision): Promise<ProcessResult> {
    // Always build from clean, since a project's own Makefile may lack dependencies.
    await removeProducts();
    if (!command && !["Kbuild", "Makefile"].some((name) => existsSync(join(folder, name)))) {
      const remedy = "Give --module the folder that has one, or --build the commands that build it.";
      throw new CallerError("bad-input", `There is no Kbuild or Makefile in the repository's ${module}.`, remedy);
    }
    const make = ["make", `-j${jobs}`, "-C", kernel.headers, `M=${workspace.inside(folder)}`, ...toolchain.makeArgs];
    // BTF is turned off, as generating it would take longer than the rest of the build.
    const argv = command ? ["sh", "-c", command] : [...make, "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"];
    const result = await workspace.run(argv, {
      cwd: "src",
      writable: ["src", "ccache"],
      env,
      readable,
      userText: command ?? "",
      seconds: COMMAND_SECONDS,
      signal: supervision.signal,
    });
    if (result.status !== 0 || (await findModules()).length > 0) return result;
    return { ...result, status: 1, output: `${result.output}\nerror: the build made no .ko file below ${module}\n` };
  }

  async function products(): Promise<KernelProducts> {
    const { image, vmlinux, release, config, builtinModules } = kernel;
    const programs = command ? await find(workspace.hostPath("src"), "-type", "f", "-perm", "-u+x") : [];
    return {
      image,
      vmlinux,
      release,
      config,
      builtinModules,
      modules: await findModules(),
      givenModules: kernel.modules,
      programs,
    };
  }

  async function isBuilt(path: string): Promise<boolean> {
    // A custom build command may leave no kbuild records, so assume that the file was built.
    if (command) return true;
    const grep = ["grep", "-rqF", "--include=.*.o.cmd", "-e", `/${basename(path)}`, "-e", ` ${basename(path)}`, "."];
    return (await workspace.run(grep, { cwd: "src", writable: [] })).status === 0;
  }

  return {
    build: (_, supervision) => build(supervision),
    products,
    identity: [kernel.image, statSync(kernel.image).mtimeMs],
    readable,
    testEnvironment: { ...env, KERNEL_IMAGE: kernel.image },
    isBuilt,
  };
}
