// Takes fixes that add the same lines to several functions, gives `review` only the edits of the first function, and
// counts how many of the others it names as siblings. It indexes the code of each fix's parent into HOME.
// npx tsx bench/code/siblings.ts REPO --home HOME [--cases 30] [--misses]
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { index } from "../../src/contract/operations/indexing.js";
import { review } from "../../src/contract/operations/review.js";
import { git } from "../../src/data/git/git.js";
import { resolveHome } from "../../src/data/home.js";
import { definitionsAt } from "../../src/evidence/symbols/definitions.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { type Hunk, parseDiff } from "../../src/parse/diff/parse-diff.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, cases: { type: "string", default: "30" }, misses: { type: "boolean" } },
});
const [folder] = positionals;
if (!folder) throw new Error("Usage: siblings.ts REPO --home HOME");
const home = resolveHome(values.home);
const evidence = createEvidence({ home });

const addedBy = ({ lines }: Hunk): string =>
  lines.flatMap(({ kind, text }) => (kind === "added" ? text.trim() : [])).join("");

function textOf({ oldStart, lines }: Hunk): string {
  const count = (absent: string): number => lines.filter(({ kind }) => kind !== absent).length;
  const marked = lines.map(({ kind, text }) => `${{ added: "+", removed: "-", context: " " }[kind]}${text}\n`);
  return `@@ -${oldStart},${count("added")} +${oldStart},${count("removed")} @@\n${marked.join("")}`;
}

const counts = { fixes: 0, fixesWithOneNamed: 0, others: 0, othersNamed: 0, listed: 0 };
const fixes = await git(folder, ["log", "--format=%H", "--no-merges", "--grep=^Fixes:"]);
for (const sha of fixes.trim().split("\n")) {
  if (counts.fixes === Number(values.cases)) break;
  const diff = await git(folder, ["diff-tree", "-p", "-U1", "--no-commit-id", sha]);
  const files = diff ? parseDiff(diff).filter(({ path, status }) => path.endsWith(".c") && status === "modified") : [];
  const hunks = files.flatMap(({ path, hunks }) => hunks.map((hunk) => ({ path, hunk, added: addedBy(hunk) })));
  const first = hunks.find(
    (one) => /\w\(|->/.test(one.added) && hunks.some((other) => other !== one && other.added === one.added),
  );
  if (!first) continue;

  const rev = `${sha}^`;
  const { repo } = await indexRepository(home, index.input.parse({ repo: folder, rev: [rev], only: ["code"] }));
  const snapshot = await evidence.context().snapshot({ repo, rev });
  const functionOf = ({ path, hunk }: typeof first): string | undefined =>
    definitionsAt(snapshot, path, hunk.oldStart + 1).find(({ kind }) => kind === "function")?.name;
  const own = functionOf(first);
  const others = new Set(hunks.filter(({ added }) => added === first.added).flatMap((one) => functionOf(one) ?? []));
  if (!own || !others.delete(own) || others.size === 0) continue;

  const given = hunks.filter((one) => one.path === first.path && functionOf(one) === own);
  const patch = `--- a/${first.path}\n+++ b/${first.path}\n${given.map(({ hunk }) => textOf(hunk)).join("")}`;
  const { results } = await evidence.ask("review", review.input.parse({ repo, rev, patch }));
  const listed = results.flatMap(({ siblings }) => siblings.map(({ name }) => name));
  const named = [...others].filter((name) => listed.includes(name));
  counts.fixes++;
  counts.fixesWithOneNamed += Math.sign(named.length);
  counts.others += others.size;
  counts.othersNamed += named.length;
  counts.listed += listed.length;
  if (values.misses && named.length === 0) console.log(sha.slice(0, 12), own, [...others].join());
}
console.log(counts);
evidence.close();
