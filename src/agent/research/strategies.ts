import { prompt } from "../prompts.js";
import type { Run } from "../run.js";

/** The paper's ways to reason, without the one that needs commits if those are turned off. */
export function strategies(run: Run): string {
  return [prompt("strategies"), ...(run.uses("commit-search") ? [prompt("strategy-history")] : [])].join("\n");
}
