import type { RunInput } from "../../contract/operations/run.js";
import type { Supervision } from "../../contract/progress.js";
import type { Attendance, RunResult } from "../../contract/validation.js";
import { readUserConfig, repoConfig } from "../../data/user-config.js";
import { runTarget } from "../../lab/operations.js";
import { withTarget } from "./configured.js";
import { findClone } from "./context.js";

export async function run(
  input: RunInput,
  context: Supervision & { home: string; cwd: string },
  attendance: Attendance,
): Promise<RunResult> {
  const { name, path } = await findClone(input.repo, context);
  return runTarget(withTarget(input, repoConfig(await readUserConfig(), name)), { ...context, repo: path }, attendance);
}
