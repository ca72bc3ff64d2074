import { runAsk } from "../../agent/ask.js";
import { runFix } from "../../agent/fix.js";
import { modelsAt } from "../../agent/model/endpoint.js";
import { CallerError } from "../../contract/errors.js";
import type { JobInput, JobOutput } from "../../contract/jobs.js";
import { isPath } from "../../contract/scope.js";
import { findIndex } from "../../data/index/find-index.js";
import { readUserConfig, repoConfig } from "../../data/user-config.js";
import { openValidator } from "../../lab/open-validator.js";
import { runBisect, runValidate } from "../../lab/operations.js";
import { readTarget } from "../../lab/read-target.js";
import { endpointOf, withModel, withTarget } from "./configured.js";
import { findClone, type WorkContext } from "./context.js";

export async function validate(input: JobInput<"validate">, context: WorkContext): Promise<JobOutput<"validate">> {
  const { name, path } = await findClone(input.repo, context);
  return runValidate(withTarget(input, repoConfig(await readUserConfig(), name)), { ...context, repo: path });
}

export async function bisect(input: JobInput<"bisect">, context: WorkContext): Promise<JobOutput<"bisect">> {
  const { name, path } = await findClone(input.repo, context);
  const configured = withTarget(input, repoConfig(await readUserConfig(), name));
  const notes: string[] = [];
  if (input.report !== undefined && !input.suspect) {
    const question = { report: input.report, repo: input.repo, rev: input.bad, good: input.good, laterFixes: false };
    try {
      configured.suspect = (await context.client.query("triage", question, context)).commits.map(({ sha }) => sha);
    } catch (error) {
      if (!(error instanceof CallerError) || error.code === "no-crash") throw error;
      notes.push(`Triage named no suspects, so the range was only halved. ${error.message}`);
    }
  }
  const bisection = await runBisect(configured, { ...context, repo: path });
  return { ...bisection, notes: [...notes, ...bisection.notes] };
}

export async function fix(input: JobInput<"fix">, context: WorkContext): Promise<JobOutput<"fix">> {
  // The build must be of the repository that the evidence is about, which need not be the one around the caller.
  const index = context.server ? undefined : await findIndex(context.home, input.repo, context.cwd);
  const { name, path } = await findClone(
    input.repo && isPath(input.repo) ? input.repo : (index?.name ?? input.repo),
    context,
  );
  const config = repoConfig(await readUserConfig(), name);
  const configured = withModel(withTarget(input, config), config);
  const target = await readTarget(configured);
  const validator = await openValidator(context.home, configured);
  try {
    const models = modelsAt(endpointOf(config));
    return await runFix(configured, { ...context, models, repository: path, validator, target });
  } finally {
    await validator.close();
  }
}

export async function ask(input: JobInput<"ask">, context: WorkContext): Promise<JobOutput<"ask">> {
  // Any query tells which repository the input means, here or on a server, and this is the cheapest.
  const { repo } = await context.client.query("def", { name: "main", repo: input.repo, rev: input.rev, limit: 1 });
  const config = repoConfig(await readUserConfig(), repo);
  return runAsk(withModel(input, config), { ...context, models: modelsAt(endpointOf(config)) });
}
