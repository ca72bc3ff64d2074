/**
 * A lookup as a whole process, over HTTP alone, and over HTTP among 32 clients with mixed queries; and how much
 * those clients slow a short search.
 * Usage: tsx bench/server.ts HOME REPO REV REPORT [SECONDS]
 */
import { execFileSync } from "node:child_process";
import { createReadStream, readFileSync } from "node:fs";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/contract/client.js";
import { findIndex } from "../src/data/index/find-index.js";
import { percentile, timed } from "./measure.js";
import { MAIN_FILE } from "./processes.js";
import { startServer } from "./start-server.js";

const CLIENTS = 32;
/** Between the searches of the one client that is not busy. */
const PAUSE_MS = 100;
const [home, repo, rev, reportFile, seconds = "30"] = process.argv.slice(2);
if (!home || !repo || !rev || !reportFile) throw new Error("Usage: tsx bench/server.ts HOME REPO REV REPORT [SECONDS]");
const report = readFileSync(reportFile, "utf8");
const faultline = [MAIN_FILE, "--home", home];

// The figures are for an index in the page cache, and a Node that loads no extra certificates as it starts.
await finished(
  createReadStream((await findIndex(home, repo, undefined)).databaseFile, { highWaterMark: 2 ** 22 }).resume(),
);
delete process.env.NODE_EXTRA_CA_CERTS;

let seed = 1;
function pick<Item>(items: Item[]): Item {
  seed = (seed * 48_271) % 2_147_483_647;
  return items[seed % items.length] as Item;
}

function printRow(label: string, times: number[]): void {
  const at = (share: number): string => percentile(times, share).toFixed(2);
  console.log(`| ${label} | ${times.length} | ${at(0.5)} | ${at(0.95)} | ${at(1)} |`);
}

async function repeat(label: string, count: number, work: () => unknown): Promise<void> {
  const times: number[] = [];
  while (times.length < count) times.push((await timed(work))[0]);
  printRow(label, times);
}

const server = await startServer(home, { repo, rev });
try {
  const errors: string[] = [];
  const send = (...request: Parameters<typeof server.send>): Promise<unknown> =>
    server.send(...request).catch((error: Error) => errors.push(error.message));

  // Functions from all over the tree, so that few lookups find their file in a cache.
  const client = createClient({ baseUrl: server.url });
  const found = await client.query("grep", { repo, rev, pattern: "^static int [a-z]\\w+\\(", path: ["*.c"], limit: 0 });
  const functions = found.results.map(({ path, text }) => ({ name: /(\w+)\(/.exec(text)?.[1] ?? "", path }));
  const name = (): string => pick(functions).name;
  const def = (): Promise<unknown> => send("/v1/def", { name: name() });
  const callers = (): Promise<unknown> => send("/v1/callers", { name: name() });
  const search = (through = send): Promise<unknown> => through("/v1/grep", { pattern: `\\b${name()}\\(` });
  const history = ({ name: chosen, path }: (typeof functions)[number]): Promise<unknown> =>
    send("/v1/history", { name: chosen, file: path });

  const mix: [string, number, () => Promise<unknown>][] = [
    ["def", 40, def],
    ["callers", 15, callers],
    ["refs", 5, () => send("/v1/refs", { name: name() })],
    ["grep, a name", 15, search],
    ["grep, broad", 2, () => send("/v1/grep", { pattern: "kfree\\(\\w+->\\w+\\)", limit: "0" })],
    ["commits", 10, () => send("/v1/commits", { pattern: name() })],
    ["history", 6, () => history(pick(functions))],
    ["similar", 4, () => send("/v1/similar", { text: `fix a leak in ${name().replaceAll("_", " ")}` })],
    ["triage", 3, () => send("/v1/triage", {}, report)],
  ];

  console.log(
    `${functions.length} function names\n\n| Milliseconds | Count | p50 | p95 | Longest |\n|---|---|---|---|---|`,
  );
  await repeat("`node -e 0`", 20, () => execFileSync(process.execPath, ["-e", "0"]));
  await repeat("`faultline def`, the whole process", 20, () =>
    execFileSync(process.execPath, [...faultline, "def", name(), "--repo", repo, "--rev", rev], { stdio: "pipe" }),
  );
  await repeat("`def` over HTTP, the first calls", 1000, def);
  await repeat("`def` over HTTP, the next calls", 2000, def);
  await repeat("`def` of a misspelt name over HTTP", 30, () =>
    send("/v1/def", { name: name().replace(/(?<=..)./, "") }),
  );
  await repeat("`callers` over HTTP, the first calls", 500, callers);
  await repeat("`callers` over HTTP, the next calls", 1000, callers);
  await repeat("`/healthz`", 1000, () => send("/healthz"));

  /** One more client, which sends nothing but short searches. */
  async function searchUntil(deadline: number): Promise<number[]> {
    const own = server.connect();
    const measured: number[] = [];
    for (; performance.now() < deadline; await sleep(PAUSE_MS)) measured.push((await timed(() => search(own)))[0]);
    return measured;
  }
  await repeat("`grep` for a name over HTTP, the first calls", 300, search);
  const idle = await searchUntil(performance.now() + Number(seconds) * 500);
  printRow("`grep` for a name, the server idle", idle);

  const weighted = mix.flatMap(([label, weight, ask]) => Array.from({ length: weight }, () => ({ label, ask })));
  const times = new Map(mix.map(([label]) => [label, [] as number[]]));
  const end = performance.now() + Number(seconds) * 1000;
  async function keepAsking(): Promise<void> {
    while (performance.now() < end) {
      const { label, ask } = pick(weighted);
      times.get(label)?.push((await timed(ask))[0]);
    }
  }
  const [beside] = await Promise.all([searchUntil(end), ...Array.from({ length: CLIENTS }, keepAsking)]);
  printRow(`\`grep\` for a name, beside ${CLIENTS} clients`, beside);
  for (const [label, measured] of times) printRow(`${CLIENTS} clients: ${label}`, measured);

  const ratios = (busy: number[]): string =>
    [0.5, 0.95].map((share) => `${(percentile(busy, share) / percentile(idle, share)).toFixed(1)}×`).join(" | ");
  console.log(`\n| A short search, against idle | p50 | p95 |\n|---|---|---|`);
  console.log(`| Beside ${CLIENTS} busy clients | ${ratios(beside)} |`);
  console.log(`| Sent by those clients themselves | ${ratios(times.get("grep, a name") ?? [])} |`);

  const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1];
  console.log(`\n${errors.length} errors; the server's peak memory was ${Math.round(Number(peak) / 1024)} MB`);
  for (const error of errors.slice(0, 5)) console.log(error);
  process.exitCode = errors.length > 0 ? 1 : 0;
} finally {
  await server.stop();
}
