import type { BackportAnswer, BackportInput } from "../contract/operations/backport.js";
import type { EvalFixInput, FixEvaluation } from "../contract/operations/eval-fix.js";
import type { RefuteAnswer, RefuteInput, ReproduceAnswer, ReproduceInput } from "../contract/operations/experiments.js";
import type { AskAnswer, AskInput, FixAnswer, FixInput } from "../contract/operations/research.js";
import type { WorkContext } from "../contract/work-context.js";
import { withModel, withTarget } from "../data/configured.js";
import { findClone, findIndexedClone } from "../data/find-clone.js";
import { readUserConfig, repoConfig } from "../data/user-config.js";
import { openValidator } from "../lab/open-validator.js";
import { readTarget } from "../lab/read-target.js";
import { runBackport } from "./backport.js";
import { evaluateFix } from "./eval/evaluate.js";
import { runFix } from "./fix.js";
import { runAsk } from "./flows/ask.js";
import { endpointOf, modelsAt } from "./model/endpoint.js";
import type { FixParts } from "./parts.js";
import { runRefute } from "./refute.js";
import { runReproduce } from "./reproduce.js";

/** Runs `work` with the target, the lab and the models that the input and the config file name. */
async function equipped<Input extends ReproduceInput | BackportInput, Answer>(
  input: Input,
  context: WorkContext,
  work: (configured: Input, parts: FixParts) => Promise<Answer>,
): Promise<Answer> {
  const { name, path: repository } = await findIndexedClone(input.repo, context);
  const config = repoConfig(await readUserConfig(), name);
  const configured = withModel(withTarget(input, config), config);
  const target = await readTarget(configured);
  const validator = await openValidator(context.home, configured);
  const models = modelsAt(endpointOf(config));
  return work(configured, { ...context, models, repository, validator, target }).finally(validator.close);
}

export const fix = (input: FixInput, context: WorkContext): Promise<FixAnswer> => equipped(input, context, runFix);

export const reproduce = (input: ReproduceInput, context: WorkContext): Promise<ReproduceAnswer> =>
  equipped(input, context, runReproduce);

export const refute = (input: RefuteInput, context: WorkContext): Promise<RefuteAnswer> =>
  equipped(input, context, runRefute);

export const backport = (input: BackportInput, context: WorkContext): Promise<BackportAnswer> =>
  equipped(input, context, runBackport);

export async function ask(input: AskInput, context: WorkContext): Promise<AskAnswer> {
  // This is the cheapest query that resolves the input's repository, locally or on a server.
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
