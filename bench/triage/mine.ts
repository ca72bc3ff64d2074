// Mines more cases to fit triage on from a revision's history, indexes their parents, and prints them as JSON lines.
// Those of KNOWN.jsonl are left out.
//
//   tsx bench/triage/mine.ts --home DIR --rev REV KNOWN.jsonl=REPO
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { CommitLinks } from "../../src/evidence/causes/commit-links.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { quotedFrames } from "../../src/parse/report/quoted-frames.js";
import { scoreCase } from "../../src/triage/evaluation/evaluate.js";
import { type Criteria, type MinedCase, mineCases, truthOf } from "../../src/triage/evaluation/mine-cases.js";
import { type Case, readCases } from "./cases.js";

const BLAMES = /introduc|caused|broke|regress/i;
/** Looser than those of `faultline eval triage`. */
const CRITERIA: Criteria = { accepts: (message) => quotedFrames(message).length >= 2, mostCFiles: 5 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, rev: { type: "string" } },
});
const { home, rev } = values;
const known = readCases(positionals);
const repo = known[0]?.repo;
if (!home || !rev || !repo) throw new Error("Give --home, --rev and KNOWN.jsonl=REPO.");
const evidence = createEvidence({ home });
const { path } = await evidence.locate({ repo, rev });
const { history } = await evidence.context().snapshot({ repo, rev });
const { reader } = history;
const links = new CommitLinks(reader, history.ancestors);
const messageOf = ({ fix }: MinedCase): string => reader.message(history.find(fix, false));

/** Before `Fixes:` tags, a cause was named in prose. */
function culpritsOf(found: MinedCase): string[] {
  const cited = links.from(history.find(found.fix, false)).filter(({ kind }) => kind === "cites");
  const isBlamed = found.culprits.length === 0 && cited.length === 1 && BLAMES.test(messageOf(found));
  return isBlamed ? cited.map(({ id }) => reader.commit(id).sha) : found.culprits;
}

const subjects = new Set(known.map(({ fix }) => reader.commit(history.find(fix, true)).subject));
const mined = [...mineCases(history, CRITERIA)]
  .filter(({ subject }) => !subjects.has(subject))
  .map((found) => ({ ...found, culprits: culpritsOf(found), message: messageOf(found) }))
  .filter(({ report }) => parseReport(report).length > 0);
await indexRepository(home, { repo: path, rev: mined.map(({ base }) => base), only: ["code", "history"] });

for (const found of mined) {
  const { fix, base, message, report } = found;
  const snapshot = await evidence.context().snapshot({ repo, rev: base });
  const truth = truthOf(snapshot, found);
  if (truth.functions.length === 0) continue;
  const printed = new Set(report.split("\n"));
  const lines = message.split("\n").flatMap((line, number) => (number > 0 && printed.has(line) ? number : []));
  const { file, ...plain } = scoreCase(snapshot, { fix, report }, truth).baseline;
  const line: Omit<Case, "repo"> = { fix, base, lines, ...truth, baseline: { fileFirst: file === 1, ...plain } };
  console.log(JSON.stringify(line));
}
evidence.close();
