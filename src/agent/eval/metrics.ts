import type { Client } from "../../contract/client.js";
import type { TaskResult } from "../../contract/operations/eval-fix.js";
import type { FixAnswer } from "../../contract/operations/research.js";
import { parseDiff } from "../../parse/diff/parse-diff.js";
import type { Task } from "./tasks.js";

export function mean(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? known.reduce((sum, value) => sum + value, 0) / known.length : null;
}

/** pass@k: the chance that k attempts, drawn without replacement, include one that resolved the crash. */
export function passAt(k: number, { attempts, resolved }: Pick<TaskResult, "attempts" | "resolved">): number {
  let allFail = 1;
  for (let drawn = 0; drawn < Math.min(k, attempts); drawn++) {
    allFail *= Math.max(0, attempts - resolved - drawn) / (attempts - drawn);
  }
  return 1 - allFail;
}

const shareOf = (wanted: string[], has: (item: string) => boolean): number | null =>
  wanted.length > 0 ? wanted.filter(has).length / wanted.length : null;

/** A commit message without its quoted traces, which name every frame. Their lines are indented or have offsets. */
function proseOf(message: string): string {
  return message
    .split("\n")
    .filter((line) => !/^\s|\+0x|^\[/.test(line))
    .join("\n");
}

async function symbolsNamed(message: string, client: Client, { repo, commit }: FixAnswer): Promise<string[]> {
  const names = new Set(proseOf(message).match(/\b[A-Za-z_]\w*_\w*|\b[A-Za-z_]\w*(?=\(\))/g));
  const defined: string[] = [];
  for (const name of names) {
    const { results } = await client.query("def", { name: name.slice(0, 500), limit: 1, repo, rev: commit });
    if (results.some((found) => found.name === name && found.kind !== "member")) defined.push(name);
  }
  return defined;
}

/** The paper's measures for one task. With no model there is one attempt, and nothing is explored. */
export async function score(
  { problem, solution }: Task,
  answer: FixAnswer,
  attempts: number,
  client: Client,
): Promise<TaskResult> {
  const { candidates, explored } = answer;
  const [best] = candidates;
  const finals = Array.from({ length: attempts }, (_, index) =>
    best?.origin === "model" ? candidates.find(({ trajectories }) => trajectories.includes(index + 1)) : best,
  );
  const edited = finals.flatMap((final) => (final ? [parseDiff(final.diff).map(({ path }) => path)] : []));
  const symbols = await symbolsNamed(solution.message, client, answer);
  const commits = [...new Set(solution.message.match(/(?<=(?:Fixes:|[Cc]ommit) +)[0-9a-f]{7,40}\b/g))];
  return {
    id: problem.id,
    run: answer.run,
    verdict: answer.verdict,
    concernCount: answer.concerns.length,
    problem: null,
    diff: best && !["does-not-apply", "build-failed"].includes(best.verdict) ? best.diff : null,
    attempts,
    resolved: finals.filter((final) => final?.verdict === "crash-gone").length,
    filesExplored: mean(explored.map(({ files }) => files.length)),
    fileRecall: mean(edited.map((paths) => shareOf(solution.files, (path) => paths.includes(path)))),
    symbolOverlap: mean(explored.map((read) => shareOf(symbols, (name) => read.symbols.includes(name)))),
    commitOverlap: mean(
      explored.map((read) => shareOf(commits, (hash) => read.commits.some((sha) => sha.startsWith(hash)))),
    ),
    usage: answer.usage,
    seconds: answer.seconds,
  };
}
