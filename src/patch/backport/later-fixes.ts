import type { Branch } from "./branch.js";
import type { Step } from "./series.js";

/** Warns of each commit that says it fixes or reverts one of the series, unless the branch or the series has it. */
export async function warnOfLaterFixes(branch: Branch, steps: Step[]): Promise<void> {
  const included = steps.filter(({ edits }) => edits);
  for (const step of steps) {
    const links = await branch.revision.query("links", { sha: step.sha, all: true });
    const later = links.results.filter(({ relation }) => relation === "fixed-by" || relation === "reverted-by");
    const held = await branch.held(later.map(({ sha }) => sha));
    // Each branch that took the fix has a copy with the same subject, so report only the oldest, which is the original.
    for (const { sha, subject, relation } of later.toSorted((a, b) => a.date.localeCompare(b.date))) {
      const isKnown = [...included, ...step.laterFixes].some((other) => other.sha === sha || other.subject === subject);
      if (isKnown || held.has(sha)) continue;
      step.laterFixes.push({ sha, subject });
      step.warnings.push(
        `it was later ${relation === "fixed-by" ? "fixed" : "reverted"} by ${sha.slice(0, 12)} ("${subject}")`,
      );
    }
  }
}
