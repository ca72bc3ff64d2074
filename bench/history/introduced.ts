// How often `introduced` names the commit in a fix's `Fixes:` tag, which it never reads, beside plain blame.
//
//   tsx bench/history/introduced.ts --home DIR [--cases 1000] [--write] REPO REPO...
//
// Each repository is scored by a ranker fitted on the others. --write fits on all, and saves the ranker.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { resolveHome } from "../../src/data/home.js";
import { packageFile } from "../../src/data/package-file.js";
import { CommitLinks } from "../../src/evidence/causes/commit-links.js";
import { type Fix, fixOfCommit } from "../../src/evidence/causes/fix-edits.js";
import { suspectFeatures } from "../../src/evidence/causes/suspect-features.js";
import { blameLines } from "../../src/evidence/history/blame-lines.js";
import type { RevisionHistory } from "../../src/evidence/history/revision-history.js";
import { type Features, type Ranker, rank } from "../../src/evidence/ranker.js";
import { trainLinear } from "../../src/triage/fitting/linear.js";
import { evenSample } from "../measure.js";

interface Case {
  candidates: { features: Features; right: boolean }[];
  /** undefined if the fix removes no line. */
  blameIsRight: boolean | undefined;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, cases: { type: "string", default: "1000" }, write: { type: "boolean" } },
});

/** The commit that last touched most of the removed lines; among equals, the newest. */
function plainBlame(history: RevisionHistory, fix: Fix): number | undefined {
  const votes = new Map<number, number>();
  for (const { before, edits } of fix.files) {
    const lines = edits.flatMap(({ oldStart, removed }) => removed.map((_, at) => oldStart + at));
    for (const id of blameLines(history, before, lines)) if (id !== undefined) votes.set(id, (votes.get(id) ?? 0) + 1);
  }
  return [...votes].sort(([a, one], [b, other]) => other - one || history.newerFirst(a, b))[0]?.[0];
}

function casesOf(history: RevisionHistory): Case[] {
  const links = new CommitLinks(history.reader, history.ancestors);
  const causesOf = (id: number): number[] => links.from(id).flatMap((link) => (link.kind === "fixes" ? link.id : []));
  const fixes = history.reader.fixingCommits().filter((id) => history.ancestors.has(id) && causesOf(id).length > 0);
  return evenSample(fixes.sort(history.newerFirst), Number(values.cases)).map((id) => {
    const [fix, causes] = [fixOfCommit(history, id), causesOf(id)];
    const blamed = plainBlame(history, fix);
    return {
      candidates: [...suspectFeatures(history, fix)].map(([suspect, features]) => ({
        features,
        right: causes.includes(suspect),
      })),
      blameIsRight: blamed === undefined ? undefined : causes.includes(blamed),
    };
  });
}

function fitRanker(cases: Case[]): Ranker {
  const lessons = cases
    .filter(({ candidates }) => candidates.some(({ right }) => right))
    .map(({ candidates }) => ({
      candidates: candidates.map(({ features }) => features),
      targets: [{ weight: 1, right: candidates.map(({ right }) => right) }],
    }));
  return trainLinear(lessons, { epochs: 40, decay: 0.001 });
}

function score(cases: Case[], ranker: Ranker): Record<string, string | number> {
  const percent = (isRight: (one: Case) => boolean | undefined): string =>
    ((100 * cases.filter(isRight).length) / cases.length).toFixed(1);
  const within = (top: number): string =>
    percent(({ candidates }) =>
      rank(ranker, candidates)
        .slice(0, top)
        .some(({ right }) => right),
    );
  return {
    fixes: cases.length,
    "plain blame": percent(({ blameIsRight }) => blameIsRight),
    first: within(1),
    "top 5": within(5),
  };
}

const evidence = createEvidence({ home: resolveHome(values.home) });
const byRepo = new Map<string, Case[]>();
for (const repo of positionals) byRepo.set(repo, casesOf((await evidence.context().snapshot({ repo })).history));
evidence.close();

console.table(
  [...byRepo].flatMap(([repo, cases]) => {
    const ranker = fitRanker([...byRepo].flatMap(([other, theirs]) => (other === repo ? [] : theirs)));
    const removing = cases.filter(({ blameIsRight }) => blameIsRight !== undefined);
    return [
      { repo, which: "all", ...score(cases, ranker) },
      { repo, which: "those that remove lines", ...score(removing, ranker) },
    ];
  }),
);

if (values.write) {
  const source = `// Written by bench/history/introduced.ts, from the \`Fixes:\` tags of ${positionals.join(" and ")}.
import type { Ranker } from "../ranker.js";

export const SUSPECT_RANKER: Ranker = ${JSON.stringify(fitRanker([...byRepo.values()].flat()))};
`;
  writeFileSync(packageFile("src/evidence/causes/suspect-ranker.ts"), source);
}
