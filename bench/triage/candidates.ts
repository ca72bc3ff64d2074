import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Crash } from "../../src/contract/crash.js";
import { replaceFile } from "../../src/data/replace-file.js";
import { CommitLinks } from "../../src/evidence/causes/commit-links.js";
import type { Context } from "../../src/evidence/context.js";
import type { Features, Ranker } from "../../src/evidence/ranker.js";
import type { Snapshot } from "../../src/evidence/snapshot.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import type { FixFeature } from "../../src/triage/features/names.js";
import { isKernelTree } from "../../src/triage/foreign-modules.js";
import { findHeldFixes } from "../../src/triage/held-fixes.js";
import { followersOf } from "../../src/triage/other-crashes.js";
import { Outlines } from "../../src/triage/outlines.js";
import { Past } from "../../src/triage/past.js";
import { rankSuspects } from "../../src/triage/rank-suspects.js";
import { surveyFixes } from "../../src/triage/suspect-fixes.js";
import { surveyFunctions } from "../../src/triage/suspect-functions.js";
import { type Case, openCase, repositoryOf } from "./cases.js";

export type FunctionRow = { routine: { name: string; path: string }; features: Features };
export type CommitRow = { sha: string; features: Features; unlikely: string | undefined };
/** A commit that is newer than the repository's `rev` is a rival when scoring, and is never learned from. */
export type FixRow = { features: Features<FixFeature>; isFix: boolean; isNewer: boolean };

export interface HistoryRows {
  commits: CommitRow[];
  fixes: FixRow[];
  /** Whether triage says that the fix's parent already holds a fix. */
  claimsHeld: boolean;
}

interface Crashed {
  snapshot: Snapshot;
  crash: Crash;
  others: Crash[];
}

/** Each case's candidates with their features, kept in a folder since they take minutes to find. */
export class CandidateCache {
  readonly #context: Context;
  readonly #folder: string;

  constructor(context: Context, folder: string) {
    this.#context = context;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  functionsOf(item: Case): Promise<FunctionRow[]> {
    return this.#kept<FunctionRow[]>("functions", item, [], ({ snapshot, crash, others }) => {
      const outlines = new Outlines(snapshot.code);
      const { suspects } = surveyFunctions(outlines, new Past(snapshot.history, outlines, undefined), crash, others);
      return suspects.map(({ routine: { name, path }, features }) => ({ routine: { name, path }, features }));
    });
  }

  historyOf(item: Case, functionRanker: Ranker): Promise<HistoryRows> {
    const none = { commits: [], fixes: [], claimsHeld: false };
    return this.#kept<HistoryRows>("history", item, none, ({ snapshot, crash, others }) => {
      const { history } = snapshot;
      const { reader } = history;
      const suspects = rankSuspects(snapshot, crash, { others, functionRanker });
      const copies = new CommitLinks(reader, history.visible(true)).copies(history.find(item.fix, true));
      const lastDate = reader.commit(history.find(repositoryOf(item).rev, true)).date;
      return {
        commits: suspects.commits.map(({ id, features, unlikely }) => ({
          sha: reader.commit(id).sha,
          features,
          unlikely,
        })),
        fixes: surveyFixes(history, crash, suspects).map(({ id, features }) => {
          return { features, isFix: copies.includes(id), isNewer: reader.commit(id).date > lastDate };
        }),
        claimsHeld: findHeldFixes(crash, suspects, isKernelTree(snapshot)).length > 0,
      };
    });
  }

  async #kept<Rows>(kind: string, item: Case, none: Rows, find: (crashed: Crashed) => Rows): Promise<Rows> {
    const file = join(this.#folder, `${kind}-${item.repo}-${item.fix}.json`);
    if (!existsSync(file)) {
      const { snapshot, report } = await openCase(this.#context, item);
      const crashes = parseReport(report, { strays: true });
      const rows = crashes[0] ? find({ snapshot, crash: crashes[0], others: followersOf(crashes, report) }) : none;
      const short = (_: string, value: unknown): unknown =>
        typeof value === "number" ? Number(value.toFixed(3)) : value;
      replaceFile(file, JSON.stringify(rows, short));
    }
    return JSON.parse(readFileSync(file, "utf8"));
  }
}
