/**
 * Queries with `--worktree` against plain ones, with 20 files differing: as whole processes, and through a server.
 * It edits a scratch clone, which is removed afterwards. REPO is an index's name, and REV one of its revisions.
 * Usage: tsx bench/worktree.ts HOME REPO REV [ROUNDS]
 */
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createEvidence } from "../src/api/evidence.js";
import { queries } from "../src/contract/queries.js";
import { git } from "../src/data/git/git.js";
import { registerIndex } from "../src/data/index/catalog.js";
import { evenSample, percentile, timed } from "./measure.js";
import { MAIN_FILE } from "./processes.js";
import { startServer } from "./start-server.js";

const [MODIFIED, UNTRACKED] = [16, 4];
const CALLS_PER_ROUND = 25;
const [sourceHome, repo, rev, rounds = "20"] = process.argv.slice(2);
if (!sourceHome || !repo || !rev) throw new Error("Usage: tsx bench/worktree.ts HOME REPO REV [ROUNDS]");
delete process.env.NODE_EXTRA_CA_CERTS;

const evidence = createEvidence({ home: sourceHome });
const { index, revision } = await evidence.context().snapshot({ repo, rev });
const wanted = { repo, rev, pattern: "^static int [a-z]\\w+\\(", path: ["*.c"], limit: 0 };
const { results } = await evidence.ask("grep", queries.grep.input.parse(wanted));
evidence.close();
const names = evenSample(results, 2000).map(({ text }) => /(\w+)\(/.exec(text)?.[1] ?? "");
const files = evenSample([...new Set(results.map(({ path }) => path))], MODIFIED + UNTRACKED);

const scratch = mkdtempSync(join(tmpdir(), "faultline-bench-"));
const [home, tree] = [join(scratch, "home"), join(scratch, repo)];
let edits = 0;
const edit = (path = ""): void => appendFileSync(join(tree, path), `int edit_${++edits}(void) { return 0; }\n`);

type Ask = (query: string, name: string, worktree: boolean) => unknown;

/** The two kinds take turns, so that both meet the same load on the machine. Each is asked about names of its own. */
async function compare(label: string, count: number, ask: Ask, query: string, before?: () => void): Promise<void> {
  const times: [number[], number[]] = [[], []];
  for (let at = 0; at < 2 * count; at++) {
    const worktree = at % 2 === 1;
    if (worktree) before?.();
    times[at % 2]?.push((await timed(() => ask(query, names[(at * 37) % names.length] ?? "", worktree)))[0]);
  }
  const [plain = 0, laid = 0] = times.map((measured) => percentile(measured, 0.5));
  console.log(`| ${label} | ${plain.toFixed(2)} | ${laid.toFixed(2)} | ${(laid / plain).toFixed(2)} |`);
}

async function measure(place: string, count: number, ask: Ask): Promise<void> {
  await compare(`${place}: the first call`, 1, ask, "def");
  for (const query of ["def", "callers", "grep"]) await compare(`${place}: \`${query}\``, count, ask, query);
  await compare(`${place}: \`def\`, a file saved before each`, count, ask, "def", () => edit(files[0]));
}

try {
  await git(scratch, ["clone", "--quiet", "--shared", "--no-checkout", index.location.repositoryPath, tree]);
  await git(tree, ["checkout", "--quiet", "--detach", revision.sha]);
  cpSync(index.location.folder, join(home, "indexes", repo), { recursive: true });
  registerIndex(home, repo, tree);
  const untracked = files.slice(MODIFIED).map((path) => {
    const copy = path.replace(/\.c$/, "-copy.c");
    copyFileSync(join(tree, path), join(tree, copy));
    return copy;
  });
  for (const path of [...files.slice(0, MODIFIED), ...untracked]) edit(path);
  // git reads again every file that is as new as its index, which is so only just after a checkout.
  await sleep(2500);
  await git(tree, ["update-index", "-q", "--refresh"]);

  console.log(`${revision.fileCount} files\n\n| Median milliseconds | Plain | --worktree | Ratio |\n|---|---|---|---|`);
  await measure("Command line", Number(rounds), (query, name, worktree) => {
    const args = [MAIN_FILE, "--home", home, query, name, ...(worktree ? ["--worktree"] : [])];
    return execFileSync(process.execPath, args, { cwd: tree, stdio: "pipe" });
  });
  const server = await startServer(home);
  await measure("Server", Number(rounds) * CALLS_PER_ROUND, (query, name, worktree) =>
    server.send(`/v1/${query}`, { [query === "grep" ? "pattern" : "name"]: name, worktree: String(worktree) }),
  ).finally(server.stop);
  console.log(
    `\n\`git status\` alone takes ${(await timed(() => git(tree, ["status", "--short"])))[0].toFixed(0)} ms.`,
  );
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
