// Builds that `faultline bisect` needs, against `git bisect`, on real histories with known causes.
// npx tsx bench/bisect.ts REPO CASES.jsonl
// A case is {"base": the bad commit, "culprits": [its cause], "suspects": [triage's commits, best first]}.
// Nothing is built: a commit counts as bad if the cause is among its ancestors. Neither count includes the two ends.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { readRange } from "../src/lab/bisect/bisect.js";
import { searchHistory } from "../src/lab/bisect/search.js";

/** The good end lies up to this many commits before the cause, as the last release might. */
const MOST_BEHIND = 500;
const [repo = "", casesFile = ""] = process.argv.slice(2);
if (!casesFile) throw new Error("Usage: bisect.ts REPO CASES.jsonl");

const caseSchema = z.object({ base: z.string(), culprits: z.array(z.string()), suspects: z.array(z.string()) });
const lines = readFileSync(casesFile, "utf8").trim().split("\n");
const cases = lines.map((line) => caseSchema.parse(JSON.parse(line)));

const clone = mkdtempSync(join(tmpdir(), "faultline-bench-"));
const git = (...args: string[]): string =>
  execFileSync("git", ["-C", clone, ...args], { encoding: "utf8", stdio: "pipe" }).trim();
const holds = (commit: string, cause: string): boolean =>
  spawnSync("git", ["-C", clone, "merge-base", "--is-ancestor", cause, commit]).status === 0;

function gitBisect(good: string, bad: string, cause: string): number {
  let builds = 0;
  let said = git("bisect", "start", "--no-checkout", bad, good);
  for (; !said.includes("is the first bad commit"); builds++) {
    said = git("bisect", holds("BISECT_HEAD", cause) ? "bad" : "good");
  }
  git("bisect", "reset");
  return builds;
}

async function ours(good: string, bad: string, cause: string, suspects: string[]): Promise<number> {
  let builds = 0;
  const found = await searchHistory(await readRange(clone, good, bad), suspects, async (sha) => {
    builds++;
    return holds(sha, cause) ? "bad" : "good";
  });
  if (found.join() !== cause) throw new Error(`Found ${found.join()}, not ${cause}.`);
  return builds;
}

const totals = { git: 0, halving: 0, suspects: 0 };
let counted = 0;
try {
  execFileSync("git", ["clone", "-q", "--bare", "--shared", repo, clone]);
  git("commit-graph", "write", "--reachable");
  for (const { base, culprits, suspects } of cases) {
    const [cause] = culprits;
    if (!cause || culprits.length > 1 || !holds(base, cause)) continue;
    // The hash stands in for a seeded random number.
    const behind = 2 + (Number.parseInt(cause.slice(0, 6), 16) % MOST_BEHIND);
    const good = git("rev-list", "--first-parent", `-${behind}`, cause).split("\n").at(-1) ?? cause;
    if (good === cause) continue;
    counted++;
    totals.git += gitBisect(good, base, cause);
    totals.halving += await ours(good, base, cause, []);
    totals.suspects += await ours(good, base, cause, suspects);
  }
} finally {
  rmSync(clone, { recursive: true, force: true });
}
const means = Object.entries(totals).map(([name, total]) => `${name} ${(total / counted).toFixed(1)}`);
console.log(`${counted} cases, mean builds: ${means.join(", ")}`);
