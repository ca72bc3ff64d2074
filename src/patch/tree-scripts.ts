import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { TreeChecks } from "../contract/operations/case-finish.js";
import { readTreeFile } from "../data/git/tree-files.js";
import { runProcess } from "../data/process.js";
import { sandboxCommand, sandboxWorks } from "../lab/sandbox.js";
import type { Bytes } from "../parse/diff/bytes.js";
import { withFiles } from "./scratch-files.js";

export interface ScriptSetup {
  repository: string;
  commit: string;
  unsandboxed: boolean | undefined;
  note(text: string): void;
}

export const NO_CHECKS: TreeChecks = { checkpatch: null, maintainers: [] };

const CHECKPATCH = "scripts/checkpatch.pl";
const GET_MAINTAINER = "scripts/get_maintainer.pl";
const THEIR_DATA = ["scripts/spelling.txt", "scripts/const_structs.checkpatch", "MAINTAINERS", ".mailmap"];
/** get_maintainer.pl runs only where it finds these, and older versions have no `--no-tree`, so empty ones are made. */
const KERNEL_FILES = ["COPYING", "CREDITS", "Kbuild", "Makefile", "README"];
const KERNEL_FOLDERS = ["Documentation", "arch", "include", "drivers", "fs", "init", "ipc", "kernel", "lib"];
const SECONDS = 120;

/** Runs the revision's own scripts on the patch, in a folder that holds only what they read. */
export async function runTreeScripts(
  { repository, commit, unsandboxed, note }: ScriptSetup,
  patch: Bytes,
): Promise<TreeChecks> {
  const files = [{ path: "fix.patch", bytes: patch }, ...KERNEL_FILES.map((path) => ({ path, bytes: "" }))];
  for (const path of [CHECKPATCH, GET_MAINTAINER, ...THEIR_DATA]) {
    const file = await readTreeFile(repository, commit, path);
    if (file) files.push({ path, bytes: file.bytes });
  }
  const has = (script: string): boolean => files.some(({ path }) => path === script);
  if (!has(CHECKPATCH) && !has(GET_MAINTAINER)) return NO_CHECKS;
  if (!unsandboxed && !(await sandboxWorks())) {
    note("The tree's checkpatch.pl and get_maintainer.pl were not run. They need bubblewrap, or --unsandboxed.");
    return NO_CHECKS;
  }

  return withFiles(files, async (folder) => {
    for (const name of KERNEL_FOLDERS) await mkdir(join(folder, name));
    async function perl(script: string, options: string[], lastGoodStatus: number): Promise<string | null> {
      if (!has(script)) return null;
      const argv = ["perl", script, ...options, "fix.patch"];
      const command = unsandboxed
        ? argv
        : sandboxCommand(argv, "/tree", [{ from: folder, to: "/tree", access: "read" }]);
      const env = { PATH: process.env.PATH, LC_ALL: "C" };
      const { status, output } = await runProcess(command, { cwd: folder, env, seconds: SECONDS });
      // Drop the warnings that a new Perl prints about old scripts.
      const lines = output.split("\n").filter((line) => line && !/ at scripts\/\S+ line \d+/.test(line));
      if (status !== null && status <= lastGoodStatus) return lines.join("\n");
      note(`${script} failed: ${output.trim().split("\n").at(-1)?.slice(0, 200) || "no message"}`);
      return null;
    }
    const ifKnown = (script: string, word: string, option: string): string[] =>
      files.some(({ path, bytes }) => path === script && bytes.includes(word)) ? [option] : [];
    // There is no repository here, so every commit would be unknown. Those in the patch were checked against git.
    const withoutGit = ifKnown(CHECKPATCH, "UNKNOWN_COMMIT_ID", "--ignore=UNKNOWN_COMMIT_ID");
    const checkpatch = await perl(CHECKPATCH, ["--no-tree", "--no-signoff", "--terse", ...withoutGit], 1);
    const noFallback = ifKnown(GET_MAINTAINER, "git-fallback", "--nogit-fallback");
    const maintainers = await perl(GET_MAINTAINER, ["--nogit", ...noFallback], 0);
    return {
      checkpatch: checkpatch === "" ? "no errors or warnings" : checkpatch,
      maintainers: maintainers?.split("\n").filter((line) => line.includes("@")) ?? [],
    };
  });
}
