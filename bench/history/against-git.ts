// The history stage and history queries beside git, on Linux.
//
//   tsx bench/history/against-git.ts --home EMPTY_DIR --rev v2.6.35 [--no-queries] REPOSITORY
//
// Queries are timed in one process that keeps the index open, as the server does. Hits are compared with git's.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { type QueryName, type QueryRequest, queries } from "../../src/contract/queries.js";
import { percentile, timed } from "../measure.js";
import { measureIndexing } from "./measure-indexing.js";

/** git needs minutes for each, whatever the pattern, so only the first is given to it. */
const DIFF_PATTERNS = [
  "pipe_set_size\\(",
  "skb_orphan_try",
  "kfree\\(pipe->",
  "rcu_read_lock_bh_held",
  "ext4_(un)?lock_group",
];
const MESSAGE_PATTERNS = [
  "use.after.free",
  "circular locking dependency",
  "CVE-2009-[0-9]+",
  "pipe: ",
  "hrtimer_start",
];
const FUNCTIONS = [
  ["pipe_write", "fs/pipe.c"],
  ["tcp_sendmsg", "net/ipv4/tcp.c"],
  ["do_mmap_pgoff", "mm/mmap.c"],
  ["copy_process", "kernel/fork.c"],
  ["ext4_fill_super", "fs/ext4/super.c"],
] as const;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    home: { type: "string", default: "" },
    rev: { type: "string", default: "v2.6.35" },
    "no-queries": { type: "boolean" },
  },
});
const { home, rev } = values;
const [repository = "."] = positionals;
const repo = basename(repository, ".git");

async function gitLog(...args: string[]): Promise<[milliseconds: number, shas: string[]]> {
  const command = ["-C", repository, "log", "-s", "--format=%H", ...args, rev];
  return timed(() => execFileSync("git", command, { encoding: "utf8", stdio: "pipe" }).split("\n").filter(Boolean));
}

const [logTime] = await timed(() =>
  once(spawn("git", ["-C", repository, "log", "-p", "-U0", rev], { stdio: "ignore" }), "close"),
);
const stage = await measureIndexing(home, repository, ["--rev", rev, "--only", "history"]);
console.table([
  { "git log -p -U0, s": Math.round(logTime / 1000), ...stage, ratio: ((1000 * stage.seconds) / logTime).toFixed(2) },
]);

if (values["no-queries"]) process.exit();

// `history` needs the revision's code, to find the function.
await measureIndexing(home, repository, ["--rev", rev, "--only", "code"]);
const evidence = createEvidence({ home });

async function compare<Name extends "commits" | "history">(
  name: Name & QueryName,
  request: QueryRequest<Name>,
  [gitTime, gitHits]: [number, string[] | undefined],
): Promise<void> {
  const input = queries[name].input.parse({ ...request, repo, rev, limit: 0 });
  const runs: number[] = [];
  let hits: string[] = [];
  for (let run = 0; run < 9; run++) {
    const [time, { results }] = await timed(() => evidence.ask<"commits" | "history">(name, input));
    runs.push(time);
    hits = results.map(({ sha }) => sha);
  }
  const time = percentile(runs, 0.5);
  const only = (these: string[], those: string[]): string =>
    these
      .filter((sha) => !those.includes(sha))
      .map((sha) => sha.slice(0, 12))
      .join(" ");
  const differences = gitHits ? `only git: [${only(gitHits, hits)}] only here: [${only(hits, gitHits)}]` : "";
  console.log(
    `${JSON.stringify(request)} ${hits.length} hits, ${time.toFixed(1)} ms, git ${Math.round(gitTime)} ms, ${Math.round(gitTime / time)}x ${differences}`,
  );
}

const [diffTime, diffHits] = await gitLog(`-G${DIFF_PATTERNS[0]}`);
for (const [at, pattern] of DIFF_PATTERNS.entries())
  await compare("commits", { pattern, in: "diff" }, [diffTime, at === 0 ? diffHits : undefined]);
for (const pattern of MESSAGE_PATTERNS)
  await compare("commits", { pattern, in: "message" }, await gitLog("-E", `--grep=${pattern}`));
for (const [name, file] of FUNCTIONS) {
  const [definition] = (await evidence.ask("def", queries.def.input.parse({ name, file, repo, rev }))).results;
  const range = `-L${definition?.startLine},${definition?.endLine}:${file}`;
  await compare("history", { name, file }, await gitLog("--no-merges", range));
}
evidence.close();
