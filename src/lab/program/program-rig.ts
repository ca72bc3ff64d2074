import { machine } from "node:os";
import { EnvironmentError } from "../../contract/errors.js";
import type { ProgramTarget } from "../../contract/validation.js";
import type { ProcessResult } from "../process.js";
import { COMMAND_SECONDS, type Rig } from "../rig.js";
import type { CommandOptions, Workspace } from "../workspace.js";
import { judgeRun } from "./judge-run.js";

const RUN_SECONDS = 60;
const LEAK_CHECK_FAILED = "LeakSanitizer has encountered a fatal error";
const MISSING_TOOL =
  /^(?:\S*sh: (?:line )?\d+|make(?:\[\d+\])?): (cc|gcc|clang|make|cmake|meson|ninja): (?:.*not found|No such file)/m;

export interface ProgramSetup {
  target: ProgramTarget;
  jobs: number;
  /** Puts the tree back to a bare checkout. */
  removeProducts(): Promise<void>;
}

export function programRig(workspace: Workspace, { target, jobs, removeProducts }: ProgramSetup): Rig {
  const seconds = target.seconds ?? RUN_SECONDS;
  const notes: string[] = [];
  let checksLeaks = true;
  let launcher: Promise<string[]> | undefined;

  /** Older sanitizers die at random under the wide address randomisation of newer kernels, so it is switched off. */
  async function findLauncher(): Promise<string[]> {
    const setarch = ["setarch", machine(), "-R"];
    const { status } = await workspace.run([...setarch, "true"], { cwd: "src", writable: [], seconds: 60 });
    return status === 0 ? setarch : [];
  }

  async function shell(command: string, options: Partial<CommandOptions>): Promise<ProcessResult> {
    launcher ??= findLauncher();
    // Later settings win, so the user's own come after ours.
    const asan = ["handle_abort=1:handle_sigill=1", process.env.ASAN_OPTIONS, checksLeaks ? "" : "detect_leaks=0"];
    const env = {
      ASAN_OPTIONS: asan.filter(Boolean).join(":"),
      UBSAN_OPTIONS: ["print_stacktrace=1", process.env.UBSAN_OPTIONS].filter(Boolean).join(":"),
      JOBS: String(jobs),
    };
    const defaults: CommandOptions = {
      cwd: "src",
      writable: ["src"],
      seconds: COMMAND_SECONDS,
      userText: command,
      env,
    };
    const result = await workspace.run([...(await launcher), "sh", "-c", command], { ...defaults, ...options });
    if (!result.output.includes(LEAK_CHECK_FAILED) || env.ASAN_OPTIONS.endsWith("detect_leaks=0")) return result;
    if (checksLeaks) notes.push("Leaks were not looked for: LeakSanitizer needs ptrace, which is not allowed here.");
    checksLeaks = false;
    return shell(command, options);
  }

  return {
    identity: { run: target.run, seconds, parallel: target.parallel },
    dependsOnHost: true,
    // Runs share one folder, and only the user knows whether they can.
    parallel: target.parallel ?? 1,
    notes,
    async build({ stale, interrupted }, { signal }) {
      // Many a Makefile forgets its headers, or its own flags. Only changed C files are left to it.
      if (interrupted || !stale?.every((path) => /\.(c|cc|cpp|cxx)$/.test(path))) await removeProducts();
      const result = await shell(target.build, { writable: ["src", "ccache"], signal });
      const tool = result.status !== 0 && stale === null && MISSING_TOOL.exec(result.output)?.[1];
      if (!tool) return result;
      const remedy = `Install it: apt install ${{ cc: "gcc", ninja: "ninja-build" }[tool] ?? tool}.`;
      throw new EnvironmentError("missing-tool", `${tool} was not found.`, remedy);
    },
    concerns: async () => [],
    changedNothing: async () => false,
    shortcomings: async () => [],
    run: async (_, signal) => judgeRun(await shell(target.run ?? "", { seconds, signal }), seconds),
    test: (command, signal) => shell(command, { signal }),
  };
}
