import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import type { KernelTarget } from "../../contract/validation.js";
import type { ProcessResult } from "../../data/process.js";
import { readBuilt } from "../built-files.js";
import { type BuildStep, COMMAND_SECONDS, type Compiled } from "../harness.js";
import type { Workspace } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { compilerCommand, objectsIncluding, objectsOf, removeAffected, removeHalfWritten } from "./objects.js";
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

  function make(goals: string[], { signal, onProgress }: Supervision): Promise<ProcessResult> {
    let steps = 0;
    return workspace.run(
      ["make", `-j${jobs}`, `O=${workspace.path("out")}`, FAST_GZIP, ...toolchain.makeArgs, ...goals],
      {
        cwd: "src",
        writable: ["out", "ccache"],
        env: variables,
        seconds: COMMAND_SECONDS,
        signal,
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

  /** Compiles the patch's own files before the rest, so that a mistake in them shows at once. */
  async function compileFirst(step: BuildStep, supervision: Supervision): Promise<ProcessResult | undefined> {
    const sources = step.patched.filter((path) => path.endsWith(".c"));
    const present = sources.filter((path) => existsSync(join(src, path)));
    const objects = (await Promise.all(present.map((path) => objectsOf(out, path)))).flat();
    if (objects.length === 0) return undefined;

    // Make takes seconds to start, so rerun kbuild's saved commands if only ordinary C files have changed.
    const ordinary = (path: string): boolean => path.endsWith(".c") && !/(offsets|bounds)\.c$/.test(path);
    const checks = objects.map((object) => compilerCommand(object, "-fsyntax-only"));
    if (step.stale?.every(ordinary) && checks.length <= 4 && checks.every(Boolean)) {
      const options = { seconds: COMMAND_SECONDS, signal: supervision.signal };
      const checked = await workspace.run(["sh", "-ec", checks.join("\n")], { cwd: "out", writable: [], ...options });
      // Clang refuses flags that a syntax check leaves unused, so only an error in the source counts as a failure.
      return SOURCE_ERROR.test(checked.output) ? checked : undefined;
    }
    // A changed Makefile may have dropped these objects, so leave them to the full build.
    if (step.stale?.some((path) => /(Makefile|Kbuild)[^/]*$/.test(path))) return undefined;
    return make(
      objects.map(({ path }) => path),
      supervision,
    );
  }

  async function compile(patched: string[], { signal }: Supervision): Promise<Compiled | undefined> {
    if (!patched.every((path) => /\.[ch]$/.test(path) && existsSync(join(src, path)))) return undefined;
    const found = await Promise.all(
      patched.map((path) =>
        path.endsWith(".h") ? objectsIncluding(out, path, OBJECTS_OF_A_HEADER) : objectsOf(out, path),
      ),
    );
    const commands = new Map(found.flat().map((object) => [object.path, compilerCommand(object, "-c -o /dev/null")]));
    if (![...commands.values()].every(Boolean)) return undefined;
    const script = `failed=0\n${[...commands.values()].map((command) => `${command} || failed=1\n`).join("")}exit $failed`;
    const options = { seconds: COMMAND_SECONDS, signal };
    const result = await workspace.run(["sh", "-c", script], { cwd: "out", writable: ["ccache"], ...options });
    return { ...result, objects: [...commands.keys()] };
  }

  const hasModules = async (): Promise<boolean> => /^CONFIG_MODULES=y$/m.test(await read(".config"));

  async function build(step: BuildStep, supervision: Supervision): Promise<ProcessResult> {
    if (step.interrupted) await removeHalfWritten(out);
    if (step.moved.length > 0) await removeAffected(out, step.moved);
    const outdated = step.stale?.some((path) => path.includes("Kconfig") || path === "Makefile") ?? true;
    // A test command may have changed the config, as `make kselftest-merge` does.
    const reconfigures = outdated || (await read(".config")) !== (await readFile(configured, "utf8").catch(() => null));
    const first = await (reconfigures ? configure(supervision) : compileFirst(step, supervision));
    if (first && first.status !== 0) return first;

    const whole = await make([facts.image.target, ...((await hasModules()) ? ["modules"] : [])], supervision);
    await writeFile(configured, await read(".config"));
    return { ...whole, output: (reconfigures ? "" : (first?.output ?? "")) + whole.output };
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
