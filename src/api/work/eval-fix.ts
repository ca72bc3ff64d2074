import { evaluateFix } from "../../agent/eval/evaluate.js";
import { modelsAt } from "../../agent/model/endpoint.js";
import type { EvalFixInput, FixEvaluation } from "../../contract/operations/eval-fix.js";
import { readUserConfig, repoConfig } from "../../data/user-config.js";
import { indexRepository } from "../../indexer/index-repository.js";
import { openValidator } from "../../lab/open-validator.js";
import { endpointOf, withModel } from "./configured.js";
import { findClone, type WorkContext } from "./context.js";

export async function evalFix(input: EvalFixInput, context: WorkContext): Promise<FixEvaluation> {
  const { name, path } = await findClone(input.repo, context);
  const config = repoConfig(await readUserConfig(), name);
  const validator = await openValidator(context.home, input);
  try {
    return await evaluateFix(withModel({ ...input, repo: path }, config), {
      ...context,
      models: modelsAt(endpointOf(config)),
      repository: path,
      validator,
      index: (commit) =>
        indexRepository(context.home, { repo: path, rev: [commit], only: ["code", "history"] }, context),
    });
  } finally {
    await validator.close();
  }
}
