import type { EvalFixInput, FixEvaluation } from "../contract/operations/eval-fix.js";
import type { AskAnswer, AskInput, FixAnswer, FixInput } from "../contract/operations/research.js";
import type { WorkContext } from "../contract/work-context.js";
import { withModel, withTarget } from "../data/configured.js";
import { findClone, findIndexedClone } from "../data/find-clone.js";
import { readUserConfig, repoConfig } from "../data/user-config.js";
import { openValidator } from "../lab/open-validator.js";
import { readTarget } from "../lab/read-target.js";
import { evaluateFix } from "./eval/evaluate.js";
import { runFix } from "./fix.js";
import { runAsk } from "./flows/ask.js";
import { endpointOf, modelsAt } from "./model/endpoint.js";

export async function fix(input: FixInput, context: WorkContext): Promise<FixAnswer> {
  const { name, path: repository } = await findIndexedClone(input.repo, context);
  const config = repoConfig(await readUserConfig(), name);
  const configured = withModel(withTarget(input, config), config);
  const target = await readTarget(configured);
  const validator = await openValidator(context.home, configured);
  const models = modelsAt(endpointOf(config));
  return runFix(configured, { ...context, models, repository, validator, target }).finally(validator.close);
}

export async function ask(input: AskInput, context: WorkContext): Promise<AskAnswer> {
  // Any query tells which repository the input means, here or on a server, and this is the cheapest.
  const { repo } = await context.client.query("def", { name: "main", repo: input.repo, rev: input.rev, limit: 1 });
  const config = repoConfig(await readUserConfig(), repo);
  return runAsk(withModel(input, config), { ...context, models: modelsAt(endpointOf(config)) });
}

/** `index` indexes a commit of a clone, which the agent cannot do itself. */
export async function evalFix(
  input: EvalFixInput,
  context: WorkContext,
  index: (repository: string, commit: string) => Promise<unknown>,
): Promise<FixEvaluation> {
  const { name, path: repository } = await findClone(input.repo, context);
  const config = repoConfig(await readUserConfig(), name);
  const validator = await openValidator(context.home, input);
  return evaluateFix(withModel({ ...input, repo: repository }, config), {
    ...context,
    models: modelsAt(endpointOf(config)),
    repository,
    validator,
    index: (commit) => index(repository, commit),
  }).finally(validator.close);
}
