import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Crash } from "../../src/contract/crash.js";
import type { Context } from "../../src/evidence/context.js";
import type { Features, Ranker } from "../../src/evidence/ranker.js";
import type { Snapshot } from "../../src/evidence/snapshot.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { followersOf } from "../../src/triage/other-crashes.js";
import { Outlines } from "../../src/triage/outlines.js";
import { Past } from "../../src/triage/past.js";
import { rankSuspects } from "../../src/triage/rank-suspects.js";
import { surveyFunctions } from "../../src/triage/suspect-functions.js";
import { type Case, openCase } from "./cases.js";

export type FunctionRow = { routine: { name: string; path: string }; features: Features };
export type CommitRow = { sha: string; features: Features; unlikely: boolean };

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
    return this.#kept("functions", item, (snapshot, crash, others) => {
      if (!crash) return [];
      const outlines = new Outlines(snapshot.code);
      const { suspects } = surveyFunctions(outlines, new Past(snapshot.history, outlines, undefined), crash, others);
      return suspects.map(({ routine: { name, path }, features }) => ({ routine: { name, path }, features }));
    });
  }

  commitsOf(item: Case, functionRanker: Ranker): Promise<CommitRow[]> {
    return this.#kept("commits", item, (snapshot, crash, others) => {
      const commits = crash ? rankSuspects(snapshot, crash, { others, functionRanker }).commits : [];
      return commits.map(({ id, features, unlikely }) => ({
        sha: snapshot.history.reader.commit(id).sha,
        features,
        unlikely,
      }));
    });
  }

  async #kept<Row>(
    kind: string,
    item: Case,
    find: (snapshot: Snapshot, crash: Crash | undefined, others: Crash[]) => Row[],
  ): Promise<Row[]> {
    const file = join(this.#folder, `${kind}-${item.fix}.json`);
    if (!existsSync(file)) {
      const { snapshot, report } = await openCase(this.#context, item);
      const short = (_: string, value: unknown): unknown =>
        typeof value === "number" ? Number(value.toFixed(3)) : value;
      const crashes = parseReport(report, { strays: true });
      writeFileSync(file, JSON.stringify(find(snapshot, crashes[0], followersOf(crashes, report)), short));
    }
    return JSON.parse(readFileSync(file, "utf8"));
  }
}
