import type { Compilation } from "../contract/validation.js";
import { requirePatch } from "./require-patch.js";
import { errorExcerpt, newWarnings } from "./review/diagnostics.js";
import { type SessionSetup, withSession } from "./session.js";

export async function compilePatch(setup: SessionSetup, text: string): Promise<Compilation> {
  const { commit } = setup.request;
  const startedAt = performance.now();
  const patch = await requirePatch(setup, commit, text);
  return withSession(setup, async (session) => {
    const { status, output, objects } = await session.compile(patch);
    const compiles = status === 0;
    const what = objects ? `Compiled ${objects.join(", ")}, and linked nothing.` : "The target builds.";
    const unbuilt = objects?.length === 0 && "Nothing was compiled: this target builds none of the changed files.";
    return {
      compiles,
      summary: compiles ? unbuilt || what : "It does not compile.",
      log: compiles ? "" : errorExcerpt(output),
      warnings: newWarnings(session.tree.state.warnings, output),
      commit,
      seconds: Math.round(performance.now() - startedAt) / 1000,
      notes: [],
    };
  });
}
