// Mines cases to fit triage on from repositories of repositories.json, and writes each one's list to cases/mined/.
//
//   tsx bench/triage/mine.ts --home DIR --clones DIR NAME...
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { CommitLinks } from "../../src/evidence/causes/commit-links.js";
import type { RevisionHistory } from "../../src/evidence/history/revision-history.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { quotedFrames } from "../../src/parse/report/quoted-frames.js";
import { baselineRanks } from "../../src/triage/evaluation/baseline.js";
import { type Criteria, type MinedCase, mineCases, truthOf } from "../../src/triage/evaluation/mine-cases.js";
import { type CaseLine, cloneOf, listFile, REPOSITORIES, type Repository, readCases } from "./cases.js";

const BLAMES = /introduc|caused|broke|regress/i;
const FROM_A_FUZZER = /fuzz|syzbot|syzkaller|\bCVE-\d/i;
/** Looser than those of `faultline eval triage`. */
const CRITERIA: Criteria = {
  accepts: (message) => quotedFrames(message).length >= 2 && !FROM_A_FUZZER.test(message),
  mostCFiles: 5,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, clones: { type: "string" } },
});
const { home = "", clones = "" } = values;
if (!home || !clones || positionals.length === 0) throw new Error("Give --home, --clones and repositories' names.");
const evidence = createEvidence({ home });

/** Before `Fixes:` tags, a cause was named in prose. */
function culpritsOf(history: RevisionHistory, { fix, culprits }: MinedCase): string[] {
  const { reader, ancestors } = history;
  const id = history.find(fix, false);
  const cited = new CommitLinks(reader, ancestors).from(id).filter(({ kind }) => kind === "cites");
  const isBlamed = culprits.length === 0 && cited.length === 1 && BLAMES.test(reader.message(id));
  return isBlamed ? cited.map((link) => reader.commit(link.id).sha) : culprits;
}

async function mine(repository: Repository): Promise<CaseLine[]> {
  const repo = cloneOf(clones, repository);
  await indexRepository(home, { repo, rev: [repository.rev], only: ["history"] });
  const history = (await evidence.context().snapshot({ repo: repository.name, rev: repository.rev })).history;
  const known = new Set(
    readCases("given", [repository]).map(({ fix }) => history.reader.commit(history.find(fix, true)).subject),
  );
  const mined = [...mineCases(history, CRITERIA)]
    .filter(({ subject, report }) => !known.has(subject) && parseReport(report).length > 0)
    .map((found) => ({ ...found, culprits: culpritsOf(history, found) }));
  await indexRepository(home, { repo, rev: mined.map(({ base }) => base), only: ["code", "history"] });

  const cases: CaseLine[] = [];
  for (const found of mined) {
    const { fix, base, report } = found;
    const snapshot = await evidence.context().snapshot({ repo: repository.name, rev: base });
    const truth = truthOf(snapshot, found);
    if (truth.functions.length === 0) continue;
    const printed = new Set(report.split("\n"));
    const message = snapshot.history.reader.message(snapshot.history.find(fix, true));
    const lines = message.split("\n").flatMap((line, number) => (number > 0 && printed.has(line) ? number : []));
    const { file, ...plain } = baselineRanks(snapshot, parseReport(report)[0], truth);
    cases.push({ fix, base, lines, ...truth, baseline: { fileFirst: file === 1, ...plain } });
  }
  return cases;
}

for (const name of positionals) {
  const repository = REPOSITORIES.find((known) => known.name === name);
  if (!repository) throw new Error(`Add ${name} to repositories.json first.`);
  const cases = await mine(repository);
  writeFileSync(listFile("mined", name), cases.map((line) => `${JSON.stringify(line)}\n`).join(""));
  console.log(`${name}: ${cases.length} cases`);
}
evidence.close();
