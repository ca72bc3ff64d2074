// The code stage, a second revision, symbol queries and regex search, each beside its peer.
// npx tsx bench/code/speed.ts CHECKOUT SYSTEM_MAP SCRATCH [build] [peers] [symbols] [regex]
// CHECKOUT is a clean work tree, and is only read. `build` and `peers` leave in SCRATCH what the others need.
// Needs GNU time, cscope, ripgrep, zoekt-index and zoekt-webserver.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { evenSample, percentile, timed } from "../measure.js";
import { costOf, FAULTLINE, output, timeProcess } from "../processes.js";
import { type Server, startServer } from "../start-server.js";
import { textSymbols } from "./system-map.js";
import { linesIn, startZoekt, type Zoekt, zoektIndexCommand } from "./zoekt.js";

const SELECTIVE = [
  "pipe_resize_ring",
  "kfree_rcu\\(\\w+, rcu_head\\)",
  "copy_from_user\\(.*sizeof\\(\\*hdr\\)",
  "WARN_ON_ONCE\\(!mutex_is_locked",
  "(get|put)_pipe_info",
  "struct sk_buff \\*skb = skb_peek_tail",
  "(?i)use.after.free",
  "EXPORT_SYMBOL_GPL\\(tcp_\\w+\\)",
  "spin_lock_bh\\(&sk->",
];
/** Other patterns, so that neither server is timed on its first queries. */
const WARM_UP = Array.from({ length: 200 }, (_, at) => `(get|set)_\\w+\\(dev, ${at}\\)|time.out = ${at};`);
const WITHOUT_LITERAL = ["\\b[a-z]{24,}\\b", "[A-Z]{3}[0-9]{5}[a-z]{2}"];
const CHANGED_FILES = 200;
const ASKED_NAMES = 2000;

const [checkoutArgument, systemMap = "", scratchArgument, ...steps] = process.argv.slice(2);
if (!checkoutArgument || !scratchArgument) throw new Error("Usage: speed.ts CHECKOUT SYSTEM_MAP SCRATCH [STEP]...");
const [checkout, scratch] = [resolve(checkoutArgument), resolve(scratchArgument)];
const [clone, home, cscope] = [join(scratch, "tree"), join(scratch, "home"), join(scratch, "cscope")];
const shards = join(scratch, "zoekt");
const wants = (step: string): boolean => steps.length === 0 || steps.includes(step);
const round = (value: number): number => Number(value.toPrecision(3));
const median = (values: number[]): number => round(percentile(values, 0.5));

function freshFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
}

function bytesIn(folder: string): number {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0);
}

/** Puts files in the page cache, as the first run of ripgrep does for the checkout. */
function warm(...paths: string[]): void {
  execFileSync("find", [...paths, "-type", "f", "-exec", "cat", "{}", "+"], { stdio: "ignore" });
}

function commitChanges(): string {
  const git = (...args: string[]): string =>
    output(clone, ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org", ...args]);
  git("read-tree", "HEAD");
  const sources = git("ls-files", "*.c").trim().split("\n");
  const changed = evenSample(sources, CHANGED_FILES);
  git("checkout-index", "--", ...changed);
  for (const path of changed) writeFileSync(join(clone, path), "int added(void) { return 0; }\n", { flag: "a" });
  git("update-index", "--", ...changed);
  return git("commit-tree", git("write-tree").trim(), "-p", "HEAD", "-m", "Change files").trim();
}

function build(): void {
  for (const folder of [clone, home]) freshFolder(folder);
  output(scratch, ["git", "clone", "--quiet", "--shared", "--no-checkout", checkout, clone]);
  const index = (rev: string): string[] => [
    ...FAULTLINE,
    "index",
    clone,
    "--rev",
    rev,
    "--only",
    "code",
    "--home",
    home,
  ];
  const first = costOf(scratch, index("HEAD"));
  const bytes = bytesIn(home);
  console.log("code stage", first, `${round(bytes / 1e6)} MB on disk`);
  const second = costOf(scratch, index(commitChanges()));
  console.log("second revision", second, `${round((100 * (bytesIn(home) - bytes)) / bytes)}% more disk`);
}

function buildPeers(): void {
  freshFolder(cscope);
  const input = output(checkout, ["git", "ls-files", "*.c", "*.h"]);
  const cost = costOf(checkout, ["cscope", "-bqk", "-i", "-", "-f", join(cscope, "out")], { input });
  console.log("cscope -bqk", cost, `${round(bytesIn(cscope) / 1e6)} MB on disk`);
  freshFolder(shards);
  console.log("zoekt-index", costOf(checkout, zoektIndexCommand(shards, checkout)));
}

/** No name is asked twice, so no answer comes from a cache of answers. Other names warm the server first. */
async function symbolQueries(server: Server): Promise<void> {
  const sample = evenSample(textSymbols(systemMap), 4 * ASKED_NAMES);
  const quarter = (which: number): string[] => sample.filter((_, index) => index % 4 === which);
  const summary = (times: number[]): object => ({ p50: median(times), p95: round(percentile(times, 0.95)) });
  const rows: Record<string, object> = {};
  for (const [index, [query, peerField]] of [["def", "-1"] as const, ["callers", "-3"] as const].entries()) {
    for (const name of quarter(2 * index).slice(0, 500)) await server.send(`/v1/${query}`, { name });
    const names = quarter(2 * index + 1);
    const times: number[] = [];
    for (const name of names) times.push((await timed(() => server.send(`/v1/${query}`, { name })))[0]);
    rows[`${query} over HTTP`] = summary(times);
    const peer = (name: string): string[] => ["cscope", "-dqL", "-f", join(cscope, "out"), peerField, name];
    rows[`cscope -L ${peerField}`] = summary(
      evenSample(names, 100).map((name) => timeProcess(checkout, peer(name)).milliseconds),
    );
  }
  const names = evenSample(sample, 20);
  const whole = (name: string): string[] => [...FAULTLINE, "def", name, "--home", home];
  rows["faultline def"] = summary(names.map((name) => timeProcess(clone, whole(name)).milliseconds));
  rows["node -e 0"] = summary(names.map(() => timeProcess(clone, [process.execPath, "-e", "0"]).milliseconds));
  console.table(rows);
}

async function regexQueries(
  server: Server,
  patterns: string[],
  rounds: number,
  peers: Record<string, string[]>,
): Promise<void> {
  const rows: Record<string, object> = {};
  for (const pattern of patterns) {
    const times: number[] = [];
    let lines = 0;
    for (let run = 0; run < rounds; run++) {
      const [milliseconds, answer] = await timed(() => server.send("/v1/grep", { pattern, limit: "0" }));
      times.push(milliseconds);
      lines = JSON.parse(answer).results.length;
    }
    const row: Record<string, number> = { lines, ms: median(times) };
    for (const [name, command] of Object.entries(peers)) {
      const whole = command.map((word) => (word === "PATTERN" ? pattern : word));
      const runs = Array.from({ length: Math.min(rounds, 3) }, () => timeProcess(checkout, whole));
      row[`${name} lines`] = runs[0]?.lines ?? 0;
      row[`${name} ms`] = median(runs.map(({ milliseconds }) => milliseconds));
      row[`${name} / ours`] = round((row[`${name} ms`] ?? 0) / median(times));
    }
    rows[pattern] = row;
  }
  console.table(rows);
}

/** The two servers take turns, so that a slow moment of the machine falls on both. */
async function againstZoekt(server: Server, zoekt: Zoekt): Promise<void> {
  const ask = (pattern: string): Promise<string> => server.send("/v1/grep", { pattern, limit: "0" });
  for (const pattern of WARM_UP) await Promise.all([ask(pattern), zoekt.search(pattern)]);
  const rows = [];
  for (const pattern of SELECTIVE) {
    const turns = [];
    for (let turn = 0; turn < 15; turn++) {
      turns.push({ ours: await timed(() => ask(pattern)), theirs: await timed(() => zoekt.search(pattern)) });
    }
    const [ms, zoektMs] = [median(turns.map(({ ours }) => ours[0])), median(turns.map(({ theirs }) => theirs[0]))];
    const lines = JSON.parse(await ask(pattern)).results.length;
    const zoektLines = linesIn(await zoekt.search(pattern));
    rows.push({ pattern, lines, zoektLines, ms, zoektMs, ratio: round(ms / zoektMs) });
  }
  console.table(rows);
  console.log(`On disk: ours ${round(bytesIn(home) / 1e6)} MB, zoekt's ${round(bytesIn(shards) / 1e6)} MB`);
}

if (wants("build")) build();
if (wants("peers")) buildPeers();
const server = await startServer(home, { repo: "tree", rev: output(checkout, ["git", "rev-parse", "HEAD"]).trim() });
try {
  if (wants("symbols")) {
    warm(home, cscope);
    await symbolQueries(server);
  }
  if (wants("regex")) {
    warm(home, shards);
    const zoekt = await startZoekt(shards);
    await againstZoekt(server, zoekt).finally(zoekt.stop);
    const rg = ["rg", "--no-ignore", "--hidden", "--glob", "!.git", "-n", "PATTERN", "."];
    timeProcess(checkout, rg);
    await regexQueries(server, SELECTIVE, 7, { rg });
    await regexQueries(server, WITHOUT_LITERAL, 1, { rg, git: ["git", "grep", "-nIP", "PATTERN", "HEAD"] });
  }
} finally {
  await server.stop();
}
