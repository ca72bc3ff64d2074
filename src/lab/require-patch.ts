import { CallerError } from "../contract/errors.js";
import type { AppliedPatch } from "./apply-patch.js";
import { firstError } from "./review/diagnostics.js";
import { forbiddenChanges } from "./review/policy.js";
import type { SessionSetup } from "./session.js";

/** Applies a patch for `run` or `compile`. These give no verdict, so an unusable patch throws a CallerError. */
export async function requirePatch(
  { request, sources }: SessionSetup,
  tree: string,
  text: string,
): Promise<AppliedPatch> {
  const patch = await sources.apply(tree, text);
  if ("refusal" in patch) {
    const problem = `The patch does not apply to ${request.commit.slice(0, 12)}: ${firstError(patch.refusal)}.`;
    throw new CallerError("bad-input", problem, "Give --rev the revision that it was made for.");
  }
  const [forbidden] = request.trusted ? [] : await forbiddenChanges(patch.changes, request, sources);
  if (!forbidden) return patch;
  const problem = `A patch from a case or over the network may change only the target's source files (${forbidden}).`;
  throw new CallerError("forbidden", problem, "Leave that change out, or commit it.");
}
