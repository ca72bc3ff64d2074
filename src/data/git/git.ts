import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { EnvironmentError } from "../../contract/errors.js";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  signal?: AbortSignal | undefined;
  /** How `git` decodes the output; default UTF-8. */
  encoding?: BufferEncoding;
}

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** Overrides of the settings that could change what git prints, run a program, or reach the network. */
const FIXED_SETTINGS = [
  "core.quotePath=false",
  "core.attributesFile=/dev/null",
  "core.bigFileThreshold=512m",
  "diff.suppressBlankEmpty=false",
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "color.ui=false",
  "i18n.logOutputEncoding=UTF-8",
  "log.showSignature=false",
  "gc.auto=0",
].flatMap((setting) => ["-c", setting]);

/** Turns off the user's and the system's git config, where it could only change what git prints or writes. */
export const NO_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };

function environment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  // Most GIT_ variables are dropped: GIT_DIR, GIT_DIFF_OPTS and the like would redirect or alter every command.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH|SS[HL])/.test(name));
  return {
    ...Object.fromEntries(inherited),
    LC_ALL: "C",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_NO_LAZY_FETCH: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    ...extra,
  };
}

export interface GitProcess {
  child: ChildProcessWithoutNullStreams;
  /** Settles when git has ended. It rejects only if git could not start or was aborted. */
  ended: Promise<{ ok: boolean; stderr: string }>;
}

/** Starts git in a folder, for output that is read as a stream. Standard input stays open unless `input` is given. */
export function startGit(folder: string, args: string[], { input, env, signal }: GitOptions = {}): GitProcess {
  const child = spawn("git", ["-C", folder, ...FIXED_SETTINGS, ...args], { env: environment(env), signal });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-4000);
  });
  // A write error is ignored: if git stops reading early, its exit status tells why.
  child.stdin.on("error", () => {});
  if (input !== undefined) child.stdin.end(input);

  const ended = new Promise<{ ok: boolean; stderr: string }>((resolve, reject) => {
    child.on("close", (code) => resolve({ ok: code === 0, stderr: stderr.trim() }));
    child.on("error", (error: NodeJS.ErrnoException) => {
      const missing = new EnvironmentError("missing-tool", "git was not found.", "Install it: apt install git.");
      reject(error.code === "ENOENT" ? missing : error);
    });
  });
  // Callers await this only after reading the output, so an earlier rejection must not count as unhandled.
  ended.catch(() => {});
  return { child, ended };
}

/** Runs git where failing is one of the expected answers. */
export async function tryGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { child, ended } = startGit(folder, args, { input: "", ...options });
  const [stdout, status] = await Promise.all([buffer(child.stdout), ended]);
  return { stdout, ...status };
}

/** Runs git and returns what it printed. Text from a caller must follow `--end-of-options` or `--` in `args`. */
export async function git(folder: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(folder, args, options);
  if (!ok) throw gitFailure(folder, args, stderr);
  return stdout.toString(options.encoding);
}

export const FETCH_MISSING =
  "Faultline fetches nothing: check the revision out once, or fetch every file with `git fetch --refetch --no-filter`.";

const REMEDIES: [sign: RegExp, remedy: string][] = [
  [/No space left|quota exceeded/, "Check the disk's free space, and try again."],
  [/promisor remote|lazy fetching/, `The clone is partial. ${FETCH_MISSING}`],
  // Through alternates (see `withObjectView`) a partial clone looks damaged, so this remedy covers both.
  [
    /(cannot|unable to) read|bad (tree )?object/,
    `Check the repository with \`git fsck\`, unless it is a partial clone. ${FETCH_MISSING}`,
  ],
];

export function gitFailure(folder: string, args: string[], stderr: string): EnvironmentError {
  const reason = stderr.split("\n").at(-1) || "no message";
  const remedy = REMEDIES.find(([sign]) => sign.test(stderr))?.[1] ?? "Check the repository with `git fsck`.";
  const command = args.find((argument, at) => argument !== "-c" && args[at - 1] !== "-c");
  return new EnvironmentError("tool-failed", `git ${command} failed in ${folder}: ${reason}.`, remedy);
}
