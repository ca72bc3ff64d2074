import { setImmediate } from "node:timers/promises";
import type { z } from "zod";
import type { evalTriage } from "../../contract/operations/eval-triage.js";
import type { Supervision } from "../../contract/progress.js";
import type { Context } from "../../evidence/context.js";
import type { Snapshot } from "../../evidence/snapshot.js";
import { parseReport } from "../../parse/report/parse-report.js";
import { findLaterFixes } from "../later-fixes.js";
import { followersOf } from "../other-crashes.js";
import { rankSuspects } from "../rank-suspects.js";
import { baselineRanks } from "./baseline.js";
import { type CaseRanks, measure, ranksOf, type Truth } from "./measures.js";
import { type MinedCase, mineCases, truthOf } from "./mine-cases.js";

/** Triages a fix's report at its parent. A report in which no crash is found counts as a miss. */
export function scoreCase(
  base: Snapshot,
  { fix, report }: Pick<MinedCase, "fix" | "report">,
  truth: Truth,
): Required<CaseRanks> {
  const crashes = parseReport(report, { strays: true });
  const [crash] = crashes;
  if (!crash) {
    const missed = ranksOf({ files: [], functions: [], commits: [] }, truth);
    return { triage: missed, baseline: missed, fixFirst: { quoted: false, unquoted: false } };
  }
  const { history } = base;
  const shaOf = (id: number): string => history.reader.commit(id).sha;
  const suspects = rankSuspects(base, crash, { others: followersOf(crashes, report) });
  const heads = (byQuotes: boolean): boolean =>
    findLaterFixes(history, crash, suspects, { limit: 1, byQuotes })[0]?.sha === fix;
  return {
    triage: ranksOf(
      {
        files: suspects.files.map(({ path }) => path),
        functions: suspects.functions.map(({ routine }) => routine.name),
        commits: suspects.commits.map(({ id }) => shaOf(id)),
      },
      truth,
    ),
    baseline: baselineRanks(base, crash, truth),
    fixFirst: { quoted: heads(true), unquoted: heads(false) },
  };
}

/** `indexCode` makes the code of these commits a part of the repository's index. */
export async function evaluateTriage(
  input: z.output<typeof evalTriage.input>,
  context: Context,
  indexCode: (repo: string, commits: string[]) => Promise<unknown>,
  { onProgress, signal }: Supervision = {},
): Promise<z.output<typeof evalTriage.output>> {
  const tip = await context.snapshot(input);
  const answer = tip.answer(tip.history.notes());
  const mined: MinedCase[] = [];
  for (const found of mineCases(tip.history)) if (mined.push(found) === input.cases) break;
  const lacking = mined
    .map(({ base }) => base)
    .filter((sha) => !tip.index.names.withHash(sha)?.fileCount || !tip.index.names.withHash(sha)?.commitCount);
  if (lacking.length > 0) {
    await indexCode(answer.repo, lacking);
    answer.notes.push(`${lacking.length} revisions were added to the index; \`faultline revisions\` lists them.`);
  }

  const cases = [];
  for (const [done, found] of mined.entries()) {
    onProgress?.({ stage: "triage", message: "cases", done, total: mined.length });
    // Yield to the event loop so that an abort is noticed. Nothing else here really waits.
    await setImmediate(undefined, { signal });
    const base = await context.snapshot({ repo: answer.repo, rev: found.base });
    const truth = truthOf(base, found);
    if (truth.functions.length > 0)
      cases.push({ fix: found.fix, subject: found.subject, ...scoreCase(base, found, truth) });
  }
  if (cases.length < mined.length)
    answer.notes.push(`${mined.length - cases.length} commits changed no function, and were left out.`);
  return { measures: measure(cases), cases: cases.map(({ fixFirst: _, ...rest }) => rest), ...answer };
}
