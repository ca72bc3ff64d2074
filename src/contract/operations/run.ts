import { z } from "zod";
import { fromDecoded } from "../crash.js";
import { probesField } from "../experiments.js";
import { defineOperation, type Style } from "../operation.js";
import { gitName } from "../scope.js";
import { MAX_PATCH_BYTES, type RunResult, runResult } from "../validation.js";
import { renderDecoded } from "./crash-text.js";
import { repoField, targetOptions } from "./validation.js";

export function renderProbes({ probes = [] }: Pick<RunResult, "probes">, style: Style): string[] {
  return probes.flatMap(({ probe, summary, records }) => [
    `${style.strong(probe)}: ${summary}`,
    ...records.map(({ hits, text }) => `  ${style.faint(`#${hits.join(", #")}`)} ${text.replaceAll("\n", "\n    ")}`),
  ]);
}

export const runOnce = defineOperation({
  summary: "Build a target, run its reproducer once, and show what happened",
  description:
    "Boots the kernel, or starts the program, and gives the console, the reproducer's output and status, and any " +
    "crashes. There is no baseline and no verdict. It exits 1 if the run crashed, hung or could not start.",
  example: "--kernel 6.1.0-28-cloud-amd64 --repro repro.sh --worktree",
  positional: [],
  appliesPatch: true,
  input: z.object({
    patch: z.string().min(1).max(MAX_PATCH_BYTES).optional().describe("A patch to apply first"),
    worktree: z.boolean().default(false).describe("Lay the uncommitted and untracked files over HEAD"),
    shell: z.boolean().default(false).describe("Kernel: a prompt in the guest, in place of the reproducer"),
    gdb: z.boolean().default(false).describe("Kernel: wait for a debugger before the reproducer starts"),
    probe: probesField,
    repo: repoField,
    rev: gitName.optional().describe("The revision to build; default HEAD"),
    target: z.string().min(1).optional().describe("The name of a target in the config file"),
    ...targetOptions.omit({ runs: true, confidence: true, attempts: true, parallel: true, test: true, protocol: true })
      .shape,
  }),
  output: runResult,
  render(result, style) {
    const { outcome, summary, console: text, commit, seconds } = result;
    return [
      ...(text ? [text.trimEnd(), ""] : []),
      ...result.crashes.slice(0, 1).flatMap((crash) => renderDecoded(fromDecoded(crash), style)),
      ...renderProbes(result, style),
      `${style.strong(outcome)}: ${summary}`,
      style.faint(`  at ${commit.slice(0, 12)}, in ${seconds.toFixed(1)} s`),
    ].join("\n");
  },
});
export type RunInput = z.output<typeof runOnce.input>;
