// Of the N commits that a stable release took, the share in the first N rows of `missing-fixes --upstream`.
//
//   tsx bench/stable/ranking.ts --home DIR [--also FROM..TO] [--write] REPO REPO...
//
// Each indexed release is paired with the next, and its upstream is HEAD as of that one's date. Each repository is
// scored by weights fitted on the others. --also scores one more pair of the first repository, outside the mean.
// --write fits on all, and saves the weights.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { resolveHome } from "../../src/data/home.js";
import { packageFile } from "../../src/data/package-file.js";
import { pageOf } from "../../src/evidence/paging.js";
import type { Ranker } from "../../src/evidence/ranker.js";
import type { Snapshot } from "../../src/evidence/snapshot.js";
import { needFeatures } from "../../src/evidence/stable/need-features.js";
import { rankedRows, stillAbsent } from "../../src/evidence/stable/rows.js";
import { UpstreamCommits } from "../../src/evidence/stable/upstream-commits.js";
import { mean } from "../measure.js";
import { alreadyPresent } from "./already-present.js";
import { BASELINES } from "./baselines.js";
import { fitLogistic, type Group } from "./logistic.js";
import { type Pair, readPair, readPairs } from "./pairs.js";

/** Each repository counts as this many commits in a fit, and its pairs count alike. */
const REPOSITORY_WEIGHT = 3000;
/** What is given to the user as a reason for a commit may not count against it. */
const SPEAKS_FOR = /harm$|Harm|Habit|Held|Backport|allLinesHere|security|reported|stable/;

interface Case {
  pair: Pair;
  snapshot: Snapshot;
  upstream: UpstreamCommits;
}

interface Project {
  repo: string;
  folder: string;
  cases: Case[];
  groups: Group[];
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, also: { type: "string" }, write: { type: "boolean" } },
});
const evidence = createEvidence({ home: resolveHome(values.home) });
const context = evidence.context();
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

async function caseOf(repo: string, pair: Pair): Promise<Case> {
  const snapshot = await context.snapshot({ repo, rev: pair.from });
  const tip = await snapshot.findCommit(pair.upstream, true);
  return { pair, snapshot, upstream: snapshot.index.database.snapshot(() => new UpstreamCommits(snapshot, tip)) };
}

function groupsOf(cases: Case[]): Group[] {
  return cases.map(({ pair, upstream }) => ({
    weight: REPOSITORY_WEIGHT / cases.length / upstream.candidates.size,
    rows: [...upstream.candidates.values()].map((candidate) => ({
      features: needFeatures(upstream, candidate),
      taken: pair.taken.has(candidate.header.sha),
    })),
  }));
}

async function score(ranker: Ranker, { pair, snapshot, upstream }: Case) {
  const { taken } = pair;
  const { presence, candidates } = upstream;
  const shareIn = (shas: string[]): number =>
    shas.slice(0, taken.size).filter((sha) => taken.has(sha)).length / taken.size;
  const { results } = pageOf(stillAbsent(rankedRows(snapshot, upstream, ranker), presence), { limit: taken.size });
  const rows = results.map(({ id }) => presence.copies.header(id).sha);
  const baselines = Object.values(BASELINES).map((baseline) => {
    const scored = [...candidates.values()].map((one) => ({ sha: one.header.sha, score: baseline(one) }));
    return shareIn(scored.sort((a, b) => b.score - a.score).map(({ sha }) => sha));
  });
  const present = await alreadyPresent(snapshot.index.location.repositoryPath, pair, rows);
  const hidden = [...taken].filter((sha) => presence.of(snapshot.history.idOf(sha) as number));
  const shares = [shareIn(rows), ...baselines];
  const listed = (label: string, shas: string[]) => shas.map((sha) => ` ${label}:${sha.slice(0, 12)}`).join("");
  const line =
    `  ${pair.from}..${pair.to}  ${taken.size} of ${candidates.size}  ${shares.map(percent).join("  ")}` +
    `${listed("present", present)}${listed("hidden", hidden)}`;
  return { line, shares, rows: rows.length, present: present.length, hidden: hidden.length };
}

async function readProject(repo: string): Promise<Project> {
  const { names, location } = await context.open(repo);
  const releases = names.revisions.map(({ sha }) => names.tagOrHash(sha));
  const cases: Case[] = [];
  for await (const pair of readPairs(location.repositoryPath, releases)) cases.push(await caseOf(repo, pair));
  return { repo, folder: location.repositoryPath, cases, groups: groupsOf(cases) };
}

const projects = await Promise.all(positionals.map(readProject));

if (values.write) {
  const { weights } = fitLogistic(
    projects.flatMap(({ groups }) => groups),
    SPEAKS_FOR,
  );
  const rows = Object.entries(weights).map(([name, [weight]]) => `    ${name}: [${weight}],\n`);
  writeFileSync(
    packageFile("src/evidence/stable/need-ranker.ts"),
    `// Written by bench/stable/ranking.ts, from the releases of ${positionals.join(", ")}.\n` +
      `import type { Ranker } from "../ranker.js";\n\n` +
      `export const NEED_RANKER: Ranker = {\n  weights: {\n${rows.join("")}  },\n  output: [],\n};\n`,
  );
}

async function report({ repo, folder, cases }: Project): Promise<void> {
  const others = projects.flatMap((other) => (other.repo === repo ? [] : other.groups));
  const ranker = fitLogistic(others, SPEAKS_FOR);
  const scores: Awaited<ReturnType<typeof score>>[] = [];
  for (const one of cases) scores.push(await score(ranker, one));
  const [from, to] = (repo === positionals[0] && values.also?.split("..")) || [];
  const extra = from && to ? [await score(ranker, await caseOf(repo, await readPair(folder, from, to)))] : [];

  const labels = ["ours", ...Object.keys(BASELINES)];
  const means = labels.map((label, at) => `${label} ${percent(mean(scores.map(({ shares }) => shares[at] ?? 0)))}`);
  const total = (name: "rows" | "present" | "hidden"): number => scores.reduce((sum, one) => sum + one[name], 0);
  console.log(`${repo}, ${cases.length} pairs: ${means.join(", ")}`);
  console.log(
    `  ${total("present")} of ${total("rows")} rows are present; ${total("hidden")} taken commits were hidden`,
  );
  for (const { line } of [...scores, ...extra]) console.log(line);
}

await Promise.all(projects.map(report));
evidence.close();
