import { CallerError } from "../contract/errors.js";
import type { JobInput, JobOutput } from "../contract/jobs.js";
import type { WorkContext } from "../contract/work-context.js";
import { runBisect } from "../lab/operations.js";

/** The lab's bisection, with triage's suspects to try first. */
export async function bisectSuspects(input: JobInput<"bisect">, context: WorkContext): Promise<JobOutput<"bisect">> {
  const notes: string[] = [];
  let { suspect } = input;
  if (input.report !== undefined && !suspect) {
    const question = { report: input.report, repo: input.repo, rev: input.bad, good: input.good, laterFixes: false };
    try {
      suspect = (await context.client.query("triage", question, context)).commits.map(({ sha }) => sha);
    } catch (error) {
      if (!(error instanceof CallerError) || error.code === "no-crash") throw error;
      notes.push(`Triage named no suspects, so the range was only halved. ${error.message}`);
    }
  }
  const bisection = await runBisect({ ...input, suspect }, context);
  return { ...bisection, notes: [...notes, ...bisection.notes] };
}
