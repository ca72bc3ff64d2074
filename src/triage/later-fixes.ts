import type { Crash } from "../contract/crash.js";
import type { Triage } from "../contract/operations/crash.js";
import { CommitLinks } from "../evidence/causes/commit-links.js";
import type { RevisionHistory } from "../evidence/history/revision-history.js";
import { type Features, type Ranked, type Ranker, rank } from "../evidence/ranker.js";
import { rounded } from "./chances.js";
import type { FixFeature } from "./features/names.js";
import type { Suspects } from "./rank-suspects.js";
import { surveyFixes, withoutQuotes } from "./suspect-fixes.js";
import { FIX_RANKER } from "./weights.js";

/** With less chance than this, a commit is merely one of the many that change the same code later. */
const LEAST_CHANCE = 0.03;
/** A dummy candidate for "there is no fix", as with many crashes. It makes the others' shares real probabilities. */
export const NO_FIX: Features<FixFeature> = { noFix: 1 };

/** The commits that are worth listing, best first. */
export function rankFixes<Suspect extends { features: Features }>(ranker: Ranker, fixes: Suspect[]): Ranked<Suspect>[] {
  const rivals: { features: Features; fix?: Suspect }[] = [
    ...fixes.map((fix) => ({ features: fix.features, fix })),
    { features: NO_FIX },
  ];
  return rank(ranker, rivals).flatMap(({ fix, share }) => (fix && share >= LEAST_CHANCE ? { ...fix, share } : []));
}

/**
 * The commits that the revision lacks and that may fix the crash, best first. `byQuotes` is turned off to measure what
 * is found when the fix quotes no trace.
 */
export function findLaterFixes(
  history: RevisionHistory,
  crash: Crash,
  suspects: Suspects,
  { limit, byQuotes = true }: { limit: number; byQuotes?: boolean },
): Triage["laterFixes"] {
  const { reader, ancestors } = history;
  const links = new CommitLinks(reader, history.visible(true));
  const surveyed = surveyFixes(history, crash, suspects);

  const fixes: Triage["laterFixes"] = [];
  const listed = new Set<number>();
  for (const { id, featureSet, share } of rankFixes(
    FIX_RANKER,
    byQuotes ? surveyed : surveyed.flatMap(withoutQuotes),
  )) {
    if (limit > 0 && fixes.length >= limit) break;
    if (listed.has(id) || links.inEffect(id, ancestors)) continue;
    const copies = links.copies(id);
    for (const copy of copies) listed.add(copy);
    // Of a fix and its backports, the one on the revision's own branch is the one to take.
    const isOnBranch = (copy: number): boolean => !ancestors.has(copy) && reader.graph.reaches(copy, history.tip);
    const shown = (copies.length > 1 ? copies.find(isOnBranch) : undefined) ?? id;
    fixes.push({
      ...reader.summary(shown),
      score: rounded(share),
      reasons: featureSet.reasons(FIX_RANKER),
      firstTag: history.firstTag(shown, true),
    });
  }
  return fixes;
}
