import { CallerError } from "../../contract/errors.js";
import type { MinedTask } from "../../contract/operations/eval-mine.js";
import type { TargetOptions } from "../../contract/operations/validation.js";
import type { Supervision } from "../../contract/progress.js";
import {
  type BaselineRequest,
  INPUT_VARIABLE,
  type ProgramTarget,
  takesTests,
  type Validator,
} from "../../contract/validation.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { git, tryGit } from "../../data/git/git.js";
import { resolveCommit } from "../../data/git/repository.js";
import { readTarget } from "../../lab/read-target.js";
import { isSource } from "../../lab/review/policy.js";
import type { Task } from "./tasks.js";

export async function requireInputTarget(options: TargetOptions): Promise<ProgramTarget> {
  const target = await readTarget(options);
  if (target?.kind === "program" && takesTests(target)) return target;
  const remedy = `Give --build, and a --run that runs the test file in $${INPUT_VARIABLE}.`;
  throw new CallerError("bad-input", "Mined tasks need the project's commands.", remedy);
}

/** The files that a commit adds or changes, with their blobs. */
export async function changedBlobs(repository: string, commit: string): Promise<{ path: string; blob: string }[]> {
  const listed = await git(repository, [
    "diff-tree",
    "-r",
    "-z",
    "--no-commit-id",
    "--no-renames",
    "--diff-filter=AM",
    commit,
  ]);
  return [...listed.matchAll(/:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, blob = "", path = ""]) => ({ path, blob }));
}

/**
 * Builds the full task from the hashes of a fix commit and of a test's blob. The reference patch is the commit's
 * changes to source files outside the test's folder.
 */
export async function expandTask(repository: string, { fix, test }: MinedTask): Promise<Task> {
  const rev = await resolveCommit(repository, `${fix}^`);
  const changed = await changedBlobs(repository, fix);
  const testPath = changed.find(({ blob }) => blob === test)?.path;
  if (!testPath)
    throw new CallerError("not-found", `${fix.slice(0, 12)} brings no such test.`, "Mine the tasks again.");
  const folder = testPath.slice(0, testPath.lastIndexOf("/") + 1) || testPath;
  const files = changed.map(({ path }) => path).filter((path) => isSource(path) && !path.startsWith(folder));
  const diff = files.length > 0 ? await git(repository, ["diff-tree", "-p", rev, fix, "--", ...files]) : "";
  const { subject, body } = await readCommitText(repository, fix);
  const input = (await tryGit(repository, ["cat-file", "blob", test])).stdout.toString("base64");
  return {
    problem: {
      id: fix.slice(0, 12),
      rev,
      report: "",
      config: undefined,
      reproducer: undefined,
      architecture: "",
      input,
    },
    solution: { files, message: `${subject}\n\n${body}`, diff },
  };
}

/** The crash report that an unpatched run prints; undefined if it does not crash. */
export async function reportOf(
  request: BaselineRequest,
  parts: Supervision & { validator: Validator },
): Promise<string | undefined> {
  const { crashes } = await parts.validator.run({ ...request, patches: [] }, parts);
  return crashes[0]?.text;
}
