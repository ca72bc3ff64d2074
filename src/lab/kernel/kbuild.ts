import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import type { KernelTarget } from "../../contract/validation.js";
import type { ProcessResult } from "../../data/process.js";
import { readBuilt } from "../built-files.js";
import { digest } from "../cache/records.js";
import { type BuildStep, COMMAND_SECONDS, type Compiled } from "../harness.js";
import type { Workspace } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { isOrdinarySource, onlyChangedFolders } from "./changed-folders.js";
import {
  compilerCommand,
  type KernelObject,
  objectsIncluding,
  objectsOf,
  removeAffected,
  removeHalfWritten,
} from "./objects.js";
import { type KernelBuild, type KernelProducts, modulesOfBuild } from "./products.js";
import type { Toolchain } from "./toolchain.js";

/** Fixed, so that nothing is compiled again only because time has passed. */
export const BUILD_STAMP = {
  KBUILD_BUILD_TIMESTAMP: "Thu Jan  1 00:00:00 UTC 1970",
  KBUILD_BUILD_USER: "faultline",
  KBUILD_BUILD_HOST: "faultline",
  KBUILD_BUILD_VERSION: "1",
};

/** Forces gzip -1. Kbuild appends -9, which takes five times as long for an image that never leaves this machine. */
const FAST_GZIP = "KGZIP=sh -c 'exec gzip -n -f -1' gzip";

/** How many objects to compile to check a header. It may go into thousands, and a mistake in it shows in any. */
const OBJECTS_OF_A_HEADER = 2;

/** They are compiled one after the other, so make is quicker for more. */
const MOST_COMPILED_ALONE = 4;

const SOURCE_ERROR = /^\S+\.[ch]:\d+:(\d+:)? (fatal )?error: /m;

/** Builds a Linux tree from a config that already includes the options the guest needs. */
export function openKbuild(
  workspace: Workspace,
  target: KernelTarget,
  toolchain: Toolchain,
  jobs: number,
): KernelBuild {
  const facts = ARCHITECTURE_FACTS[target.arch];
  const out = workspace.hostPath("out");
  const src = workspace.hostPath("src");
  const variables = { ...BUILD_STAMP, ARCH: target.arch, CROSS_COMPILE: toolchain.crossPrefix };
  const read = (path: string): Promise<string> => readBuilt(out, path);
  // A copy of the last build's .config, kept beside the output folder, where no build or test can write.
  const configured = join(dirname(out), "configured");
  // Names the toolchain of the last complete build, and is absent if anything else may have written to the output since.
  const complete = join(dirname(out), "complete");

  function make(goals: string[], { signal, onProgress }: Supervision, stop?: AbortSignal): Promise<ProcessResult> {
    let steps = 0;
    return workspace.run(
      ["make", `-j${jobs}`, `O=${workspace.path("out")}`, FAST_GZIP, ...toolchain.makeArgs, ...goals],
      {
        cwd: "src",
        writable: ["out", "ccache"],
        env: variables,
        seconds: COMMAND_SECONDS,
        signal,
        stop,
        onOutput(text) {
          const made = [...text.matchAll(/^ {2}[A-Z]{2,} +(?:\[M\] +)?(\S+)$/gm)];
          steps += made.length;
          if (made.length > 0) onProgress?.({ stage: "build", message: made.at(-1)?.[1] ?? "", done: steps });
        },
      },
    );
  }

  async function configure(supervision: Supervision): Promise<ProcessResult> {
    const rules = await readFile(join(src, "scripts/kconfig/Makefile"), "utf8").catch(() => {
      throw new CallerError(
        "bad-input",
        "This is not a Linux tree: it has no scripts/kconfig.",
        "For a module, use --kernel; for a program, --build.",
      );
    });
    // A sandboxed build could have left a symlink here, so remove the file instead of writing through it.
    await rm(join(out, ".config"), { force: true });
    await writeFile(join(out, ".config"), target.config);
    // Before Linux 3.7 there is only oldconfig, which also takes the defaults when it has no input.
    return make([rules.includes("olddefconfig") ? "olddefconfig" : "oldconfig"], supervision);
  }

  /** Reruns kbuild's saved commands, which is quicker than starting make. Undefined if one of them is unusual. */
  function compileAlone(objects: KernelObject[], { signal }: Supervision): Promise<ProcessResult> | undefined {
    const commands = new Set(objects.map((object) => compilerCommand(object, "../scratch/alone")));
    if (commands.has(undefined)) return undefined;
    // Kbuild unsets LC_ALL too, which is a part of ccache's key.
    const lines = ["unset LC_ALL", "failed=0", ...[...commands].map((command) => `${command} || failed=1`)];
    const script = `${lines.join("\n")}\nexit $failed`;
    const options = { seconds: COMMAND_SECONDS, signal };
    return workspace.run(["sh", "-c", script], { cwd: "out", writable: ["scratch", "ccache"], ...options });
  }

  /** Runs make, but compiles the patch's own files first, so that a mistake in them shows at once. */
  async function makePatched(step: BuildStep, args: string[], supervision: Supervision): Promise<ProcessResult> {
    const sources = step.patched.filter((path) => path.endsWith(".c") && existsSync(join(src, path)));
    const objects = (await Promise.all(sources.map((path) => objectsOf(out, path)))).flat();
    // A changed Makefile may have dropped these objects, so leave them to the full build.
    if (objects.length === 0 || step.stale?.some((path) => /(Makefile|Kbuild)[^/]*$/.test(path)))
      return make(args, supervision);

    const isSmall = step.stale?.every(isOrdinarySource) && objects.length <= MOST_COMPILED_ALONE;
    const compiling = isSmall ? compileAlone(objects, supervision) : undefined;
    if (!compiling) {
      const first = await make(
        objects.map(({ path }) => path),
        supervision,
      );
      const rest = first.status === 0 ? await make(args, supervision) : undefined;
      return rest ? { ...rest, output: first.output + rest.output } : first;
    }

    // Make needs a second or two to reach these objects, and then finds them in ccache.
    const mistake = new AbortController();
    const [compiled, made] = await Promise.all([
      compiling.then((result) => {
        if (SOURCE_ERROR.test(result.output)) mistake.abort();
        return result;
      }),
      make(args, supervision, mistake.signal),
    ]);
    return made.status === null && mistake.signal.aborted ? { ...made, output: compiled.output } : made;
  }

  async function compile(patched: string[], supervision: Supervision): Promise<Compiled | undefined> {
    if (!patched.every((path) => /\.[ch]$/.test(path) && existsSync(join(src, path)))) return undefined;
    const found = await Promise.all(
      patched.map((path) =>
        path.endsWith(".h") ? objectsIncluding(out, path, OBJECTS_OF_A_HEADER) : objectsOf(out, path),
      ),
    );
    const result = await compileAlone(found.flat(), supervision);
    return result && { ...result, objects: [...new Set(found.flat().map(({ path }) => path))] };
  }

  const hasModules = async (): Promise<boolean> => /^CONFIG_MODULES=y$/m.test(await read(".config"));

  async function build(step: BuildStep, supervision: Supervision): Promise<ProcessResult> {
    if (step.interrupted) await removeHalfWritten(out);
    if (step.moved.length > 0) await removeAffected(out, step.moved);
    const outdated = step.stale?.some((path) => path.includes("Kconfig") || path === "Makefile") ?? true;
    // A test command may have changed the config, as `make kselftest-merge` does.
    const reconfigures = outdated || (await read(".config")) !== (await readFile(configured, "utf8").catch(() => null));
    const stamp = digest(toolchain.identity);
    const isIntact = !reconfigures && !step.interrupted && step.moved.length === 0;
    const followsComplete = isIntact && stamp === (await readFile(complete, "utf8").catch(() => null));
    await rm(complete, { force: true });
    const configuring = reconfigures ? await configure(supervision) : undefined;
    if (configuring && configuring.status !== 0) return configuring;

    const args = [
      ...(followsComplete ? await onlyChangedFolders(workspace, step.stale ?? []) : []),
      facts.image.target,
      ...((await hasModules()) ? ["modules"] : []),
    ];
    const result = await (reconfigures ? make(args, supervision) : makePatched(step, args, supervision));
    await writeFile(configured, await read(".config"));
    // A test command may build in the output folder, with flags of its own.
    if (result.status === 0 && target.test === undefined) await writeFile(complete, stamp);
    return result;
  }

  async function products(): Promise<KernelProducts> {
    return {
      image: join(out, facts.image.path),
      vmlinux: join(out, "vmlinux"),
      release: /^\w[\w.+~-]*$/m.exec(await read("include/config/kernel.release"))?.[0] ?? "unknown",
      config: await read(".config"),
      modules: (await hasModules()) ? await modulesOfBuild(out) : [],
      givenModules: [],
      builtinModules: await read("modules.builtin"),
      programs: [],
    };
  }

  return {
    build,
    compile,
    products,
    identity: null,
    readable: [],
    testEnvironment: {
      ...variables,
      KBUILD_OUTPUT: workspace.path("out"),
      KERNEL_IMAGE: workspace.inside(join(out, facts.image.path)),
    },
    isBuilt: async (path) => (await objectsOf(out, path)).length > 0,
  };
}
