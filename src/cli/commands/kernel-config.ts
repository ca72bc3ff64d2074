import { writeFile } from "node:fs/promises";
import type { Evidence } from "../../api/evidence.js";
import { CallerError, FaultlineError } from "../../contract/errors.js";
import { kernelConfig } from "../../contract/operations/kernel-config.js";
import type { FindDefinitions } from "../../lab/config/find-definitions.js";
import { defineCommand } from "../command.js";

/** Returns a lookup of function definitions in the index, or undefined if this commit's code is not indexed. */
async function askIndex(evidence: Evidence, repo: string, rev: string): Promise<FindDefinitions | undefined> {
  const define = async (name: string) =>
    (await evidence.ask("def", { name, kind: "function", repo, rev, limit: 0 })).results;
  try {
    await define("start_kernel");
  } catch (error) {
    if (error instanceof FaultlineError && error.code === "not-indexed") return undefined;
    throw error;
  }
  return async (names) => (await Promise.all(names.map(define))).flat();
}

export const kernelConfigCommand = defineCommand({
  name: "config",
  operation: kernelConfig,
  async run({ report, repo, rev, arch, output }, session) {
    const { findClone } = await import("../../data/find-clone.js");
    const { resolveCommit } = await import("../../data/git/repository.js");
    const { configForReport } = await import("../../lab/config/config-for-report.js");
    const clone = await findClone(repo, { home: session.home, cwd: process.cwd() });
    const commit = await resolveCommit(clone.path, rev);
    const index = await askIndex(await session.evidence(), clone.path, commit);
    const answer = await configForReport({ report, folder: clone.path, commit, arch, index }, session.supervise());
    if (output !== undefined) {
      await writeFile(output, answer.config).catch(({ code }: NodeJS.ErrnoException) => {
        const remedy = "Give --output a file in a folder that you may write to.";
        throw new CallerError("bad-input", `The config could not be written to ${output} (${code}).`, remedy);
      });
    }
    return { ...answer, writtenTo: output, repo: clone.name, commit };
  },
});
