import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import type { KernelTarget } from "../../contract/validation.js";
import { isPlainFile } from "../built-files.js";
import { digest } from "../cache/records.js";
import type { Toolchain } from "../kernel/toolchain.js";
import { copySources } from "../native-sources.js";
import { firstError } from "../review/diagnostics.js";
import type { Workspace } from "../workspace.js";

/** GCC 14 and 15 refuse by default what older reproducers are full of: undeclared functions, and their own `bool`. */
const COMPILER_FLAGS = ["-O2", "-pthread", "-static", "-s", "-w", "-std=gnu11", "-fpermissive"];

interface Compilation {
  name: string;
  stamp: string;
  arguments: string[];
  failure(reason: string): Error;
}

/** Compiles a static program for the guest, and returns its host path. It is cached until its stamp changes. */
async function compile(
  workspace: Workspace,
  toolchain: Toolchain,
  job: Compilation,
  signal?: AbortSignal,
): Promise<string> {
  const folder = join(workspace.hostPath("guest"), `${job.name}-program`);
  const program = join(folder, digest(job.stamp, job.arguments, toolchain.identity, COMPILER_FLAGS));
  if (existsSync(program)) return program;
  // The flags may be untrusted, and can run commands. So the compiler may write only to a scratch folder.
  const scratch = workspace.hostPath("scratch");
  await mkdir(folder, { recursive: true });
  // Empty the folders but keep them, since a concurrent sandboxed command may be mounting one.
  for (const path of [scratch, folder])
    for (const name of await readdir(path)) await rm(join(path, name), { recursive: true, force: true });
  const argv = [
    `${toolchain.crossPrefix}gcc`,
    ...COMPILER_FLAGS,
    "-o",
    `${workspace.path("scratch")}/program`,
    ...job.arguments,
    "-lm",
  ];
  const result = await workspace.run(argv, { cwd: "guest", writable: ["scratch"], seconds: 600, signal });
  if (result.status !== 0 || !(await isPlainFile(scratch, "program"))) throw job.failure(firstError(result.output));
  await rename(join(scratch, "program"), program);
  return program;
}

export async function compileInit(workspace: Workspace, toolchain: Toolchain, signal?: AbortSignal): Promise<string> {
  const { sources, stamp } = await copySources(workspace, "guest");
  const failure = (reason: string): Error =>
    new EnvironmentError(
      "missing-tool",
      `${toolchain.crossPrefix}gcc cannot link a static program: ${reason}.`,
      "Install its C library: libc6-dev, or libc6-dev-arm64-cross for arm64.",
    );
  return compile(workspace, toolchain, { name: "init", stamp, arguments: sources, failure }, signal);
}

export async function compileReproducer(
  workspace: Workspace,
  toolchain: Toolchain,
  { reproducer = "", compilerFlags = [] }: KernelTarget,
  signal?: AbortSignal,
): Promise<string> {
  const source = join(workspace.hostPath("guest"), "repro.c");
  await rm(source, { force: true });
  await writeFile(source, reproducer);
  const remedy = compilerFlags.includes("-m32")
    ? "For -m32, install the 32-bit C library: apt install gcc-multilib."
    : "Give one C file with a main function, or a script that starts with #!.";
  const failure = (reason: string): Error =>
    new CallerError("bad-reproducer", `The reproducer does not compile: ${reason}.`, remedy);
  const job = { name: "repro", stamp: reproducer, arguments: ["repro.c", ...compilerFlags], failure };
  return compile(workspace, toolchain, job, signal);
}
