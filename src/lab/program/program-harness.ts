import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { constants, machine } from "node:os";
import { join, posix } from "node:path";
import type { Frame } from "../../contract/crash.js";
import { EnvironmentError } from "../../contract/errors.js";
import { INPUT_VARIABLE, type ProgramTarget } from "../../contract/validation.js";
import { elfMachine } from "../../data/file-start.js";
import type { ProcessResult } from "../../data/process.js";
import {
  type Binary,
  COMMAND_SECONDS,
  CRASH_KEY,
  type Harness,
  MOST_CRASH_STOPS,
  type ReproducerRun,
  type RunOptions,
} from "../harness.js";
import { nativeSources } from "../native-sources.js";
import { openBinutils } from "../reach/binutils.js";
import { isInside } from "../sandbox.js";
import type { CommandOptions, Workspace } from "../workspace.js";
import { describeInputs } from "./inputs.js";
import { judgeRun } from "./judge-run.js";
import { buildTracer, emptyTrace, followTracer, type Trace } from "./tracer.js";

const RUN_SECONDS = 60;
/** How long processes that outlive the command are watched, unless --timeout is given. */
const DAEMON_SECONDS = 5;
/** A limit on the binaries searched for a name, since a library's code may be linked into hundreds of tests. */
const MOST_BINARIES = 20;
const LEAK_CHECK_FAILED = "LeakSanitizer has encountered a fatal error";
const MISSING_TOOL =
  /^(?:\S*sh: (?:line )?\d+|make(?:\[\d+\])?): (cc|gcc|clang|make|cmake|meson|ninja): (?:.*not found|No such file)/m;

export interface ProgramSetup {
  target: ProgramTarget;
  jobs: number;
  /** Whether the command may run set-user-ID programs, untraced. Always false in the sandbox. */
  mayGainPrivileges: boolean;
  removeProducts(): Promise<void>;
}

export function programHarness(
  workspace: Workspace,
  { target, jobs, mayGainPrivileges, removeProducts }: ProgramSetup,
): Harness {
  const seconds = target.seconds ?? RUN_SECONDS;
  const notes: string[] = [];
  const note = (text: string): unknown => notes.includes(text) || notes.push(text);
  const top = workspace.path("src");
  const inputPath = join(workspace.hostPath("guest"), "repro");
  let checksLeaks = true;
  let builtAt = 0;
  let inputWritten: Promise<void> | undefined;
  let untraced: string | undefined;
  let launcher: Promise<string[]> | undefined;
  let tracer: Promise<string | undefined> | undefined;

  /** Older sanitizers die at random under the wide address randomisation of newer kernels, so it is switched off. */
  async function findLauncher(): Promise<string[]> {
    const setarch = ["setarch", machine(), "-R"];
    const { status } = await workspace.run([...setarch, "true"], { cwd: "src", writable: [], seconds: 60 });
    return status === 0 ? setarch : [];
  }

  async function shell(
    command: string,
    options: Partial<CommandOptions>,
    under: string[] = [],
  ): Promise<ProcessResult> {
    launcher ??= findLauncher();
    // Later settings win, so the user's own come after ours.
    const asan = ["handle_abort=1:handle_sigill=1", process.env.ASAN_OPTIONS, checksLeaks ? "" : "detect_leaks=0"];
    const env = {
      ASAN_OPTIONS: asan.filter(Boolean).join(":"),
      UBSAN_OPTIONS: ["print_stacktrace=1", process.env.UBSAN_OPTIONS].filter(Boolean).join(":"),
      JOBS: String(jobs),
      ...(target.input !== undefined && { [INPUT_VARIABLE]: workspace.inside(inputPath) }),
    };
    const defaults: CommandOptions = {
      cwd: "src",
      writable: ["src"],
      seconds: COMMAND_SECONDS,
      userText: command,
      env,
    };
    return workspace.run([...(await launcher), ...under, "sh", "-c", command], { ...defaults, ...options });
  }

  /** Does the work again without LeakSanitizer, if that turns out not to run here. */
  async function allowingForLeakCheck<Result extends ProcessResult>(work: () => Promise<Result>): Promise<Result> {
    const checked = checksLeaks;
    const result = await work();
    if (!checked || !result.output.includes(LEAK_CHECK_FAILED)) return result;
    note("Leaks were not looked for: LeakSanitizer needs ptrace, which is not allowed here.");
    checksLeaks = false;
    return work();
  }

  async function traced(
    watch: Pick<RunOptions, "breakpoints" | "onStop">,
    signal: AbortSignal | undefined,
  ): Promise<ProcessResult & { trace: Trace }> {
    if (target.input !== undefined) inputWritten ??= writeFile(inputPath, target.input, "base64");
    await inputWritten;
    tracer ??= buildTracer(workspace, undefined);
    const program = await tracer;
    const command = target.run ?? "";
    if (!program) untraced = "cc cannot build the tracer";
    if (!program || untraced) return { ...(await shell(command, { seconds, signal })), trace: emptyTrace(untraced) };
    const trace = emptyTrace();
    let followed: Promise<void> | undefined;
    const options: Partial<CommandOptions> = {
      seconds,
      signal,
      onStart(connections) {
        followed = followTracer(workspace, connections, watch, trace);
        followed.catch(() => {});
      },
    };
    const result = await shell(command, options, [program, String(target.seconds ?? DAEMON_SECONDS)]);
    await followed;
    if (!trace.needsPrivileges || !mayGainPrivileges) return { ...result, trace };
    untraced = "the command starts a set-user-ID program";
    return traced(watch, signal);
  }

  async function run({ breakpoints, onStop }: RunOptions, signal: AbortSignal | undefined): Promise<ReproducerRun> {
    const { trace, ...result } = await allowingForLeakCheck(() => traced({ breakpoints, onStop }, signal));
    if (trace.untraced) note(`Only the command's own status and output were watched: ${trace.untraced}.`);
    if (trace.leftRunning)
      note(`Processes that outlived the command were watched for ${target.seconds ?? DAEMON_SECONDS} s, then killed.`);

    async function locate({ binary, address }: Trace["signals"][number]): Promise<Frame[]> {
      return isInside(binary, top) ? openBinutils(workspace, "", signal).framesAt({ path: binary }, address) : [];
    }
    const hits = trace.hits.map(({ breakpoint, process, result: value }) => ({
      key: breakpoints?.[breakpoint]?.key ?? "",
      result: value,
      status: trace.exitStatus.get(process),
      killed: trace.killedBy.has(process) && trace.killedBy.get(process) !== constants.signals.SIGPIPE,
    }));
    return {
      ...(await judgeRun(result, trace, seconds, locate)),
      hits: breakpoints && !trace.untraced ? hits : undefined,
      binaries: [...trace.binaries].filter((path) => isInside(path, top)).map((path) => posix.relative(top, path)),
      inputs: await describeInputs(workspace.hostPath("src"), trace.files, builtAt),
    };
  }

  async function binariesWith(words: string[]): Promise<Binary[]> {
    const find = ["find", ".", "-type", "f", "(", "-perm", "-u+x", "-o", "-name", "*.so*", ")", "-print0"];
    const { output } = await workspace.run(find, { cwd: "src", writable: [], seconds: 600 });
    const programs = output.split("\0").filter((path) => path && elfMachine(join(workspace.hostPath("src"), path)));
    const holding = await openBinutils(workspace, "", undefined).filesWith(programs, words);
    return holding.slice(0, MOST_BINARIES).map((path) => ({ path: posix.join(top, path) }));
  }

  return {
    identity: [
      target.run,
      target.input,
      target.failAlloc,
      target.waitAt,
      seconds,
      target.parallel,
      nativeSources("tracer"),
    ],
    dependsOnHost: true,
    // One run at a time by default: runs share one folder, and only the user knows whether that is safe.
    parallel: target.parallel ?? 1,
    notes,
    crossPrefix: "",
    async build({ stale }, { signal }) {
      // Always build from clean, since many Makefiles lack dependencies.
      await removeProducts();
      const result = await allowingForLeakCheck(() => shell(target.build, { writable: ["src", "ccache"], signal }));
      builtAt = Date.now() + 1;
      const tool = result.status !== 0 && stale === null && MISSING_TOOL.exec(result.output)?.[1];
      if (!tool) return result;
      const remedy = `Install it: apt install ${{ cc: "gcc", ninja: "ninja-build" }[tool] ?? tool}.`;
      throw new EnvironmentError("missing-tool", `${tool} was not found.`, remedy);
    },
    concerns: async () => [],
    voidsRuns: async () => undefined,
    shortcomings: async () => [],
    binaries: async (_, runs) =>
      [...new Set(runs.flatMap(({ binaries = [] }) => binaries))]
        .filter((path) => existsSync(join(workspace.hostPath("src"), path)))
        .map((path) => ({ path: posix.join(top, path) })),
    prepare: async () => false,
    binariesWith,
    // A sanitizer's report already has source lines, so no binary is needed to decode it.
    binariesNamed: () => [],
    crashStops: async () => [
      { key: CRASH_KEY, kind: "crash", most: MOST_CRASH_STOPS, binary: { path: "none" }, section: "", address: 0n },
    ],
    readable: [],
    run,
    test: (command, signal) => allowingForLeakCheck(() => shell(command, { signal })),
  };
}
