import { z } from "zod";
import { toolText } from "../../case/tools/text.js";
import type { ToolDefinition } from "../../case/tools/tool.js";
import { errorOf } from "../../contract/errors.js";
import { hasEnded, type JobKind, jobOperations } from "../../contract/jobs.js";
import type { AnyOperation } from "../../contract/operation.js";
import { printable } from "../../contract/printable.js";
import type { Call, McpTool } from "./tool.js";

/**
 * The default and the maximum stay under two timeouts: 60 s by default in the SDK's client, and 300 s in Node's
 * `fetch`.
 */
const waitField = z
  .number()
  .min(0)
  .max(280)
  .default(45)
  .describe("Seconds to wait; after that, `verdict` gets the answer");

async function awaitJob({ backend: { jobs }, signal, onProgress }: Call, id: string, seconds: number): Promise<string> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), seconds * 1000);
  signal.addEventListener("abort", () => patience.abort());
  let doing = "";
  try {
    for await (const { event } of jobs.follow(id, 0, patience.signal)) {
      if (event.type !== "progress") continue;
      doing = ` (${[event.stage, event.message].filter(Boolean).join(": ")})`;
      onProgress(event);
    }
  } finally {
    clearTimeout(timer);
  }
  const { kind, state, result, failure } = jobs.get(id);
  if (failure) throw errorOf(failure);
  if (result) return toolText(jobOperations[kind], result);
  if (hasEnded(state)) return `Job ${id} was cancelled.`;
  return printable(`Job ${id} is ${state}${doing}. Call \`verdict\` with job "${id}" to wait for it.`);
}

/** A tool that starts a job, and waits for it as long as a client will. `fixed` is input that no caller sets. */
export function jobTool(kind: JobKind, { fixed, ...definition }: ToolDefinition & { fixed?: object }): McpTool {
  const operation: AnyOperation = jobOperations[kind];
  return {
    ...definition,
    input: definition.input.extend({ wait: waitField }),
    onlyReads: false,
    async answer({ wait, ...input }, call) {
      const { id } = await call.backend.startJob(kind, operation.input.parse({ ...input, ...fixed }), call.signal);
      return awaitJob(call, id, Number(wait));
    },
  };
}

export const verdictTool: McpTool = {
  name: "verdict",
  description: "Wait for a build, a run or a validation that is still under way, or stop it.",
  input: z.strictObject({
    job: z.string().describe("The job that the tool named"),
    wait: waitField.describe("Seconds to wait"),
    cancel: z.boolean().default(false).describe("Stop the job"),
  }),
  onlyReads: false,
  answer({ job, wait, cancel }, call) {
    if (cancel) call.backend.jobs.cancel(String(job));
    return awaitJob(call, String(job), Number(wait));
  },
};
