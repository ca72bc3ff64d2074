import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { fromDecoded } from "../../contract/crash.js";
import { FaultlineError } from "../../contract/errors.js";
import type { EvalMineInput, MinedTask, Mining } from "../../contract/operations/eval-mine.js";
import type { ProgramTarget, Validator } from "../../contract/validation.js";
import type { WorkContext } from "../../contract/work-context.js";
import { digest } from "../../data/digest.js";
import { findClone } from "../../data/find-clone.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { git } from "../../data/git/git.js";
import { resolveCommit } from "../../data/git/repository.js";
import { replaceFile } from "../../data/replace-file.js";
import { appendRecord, readRecords } from "../../data/runs/run-folder.js";
import { openValidator } from "../../lab/open-validator.js";
import { isSource } from "../../lab/review/policy.js";
import { changedBlobs, expandTask, requireInputTarget } from "./mined-task.js";

const EXCLUDED = /fuzz|\bafl|\bCVE-|\bGHSA-|securit|vulnerab|advisor|exploit|\bpoc\b|huntr|hackerone/i;
/** A commit that changes more tests than this is usually a change of behaviour, and seldom a single fix. */
const MOST_TESTS = 3;

const tried = z.object({ key: z.string(), title: z.string().nullable(), reason: z.string() });
type MiningResult = Omit<z.infer<typeof tried>, "key">;

async function listCommits(repository: string, input: EvalMineInput): Promise<string[]> {
  const resolveAll = (names: string[] = []): Promise<string[]> =>
    Promise.all(names.map((name) => resolveCommit(repository, name)));
  const [only, skipped] = await Promise.all([resolveAll(input.commit), resolveAll(input.skip)]);
  const walk = ["-i", "-E", `--grep=${input.grep}`, ...(input.since ? [`--since=${input.since}`] : [])];
  const revisions = input.commit
    ? ["--no-walk", ...only]
    : [...walk, await resolveCommit(repository, input.rev ?? "HEAD")];
  const listed = await git(repository, ["rev-list", "--no-merges", "--min-parents=1", ...revisions, "--"]);
  return listed.split("\n").filter((sha) => sha && !skipped.includes(sha));
}

/**
 * Checks whether a commit makes a task. One unpatched run rules out most commits; the rest have their fix validated.
 */
async function tryTask(
  repo: string,
  task: MinedTask,
  target: ProgramTarget,
  lab: Validator,
  context: WorkContext,
): Promise<MiningResult> {
  const { problem, solution } = await expandTask(repo, task);
  const request = { repo, commit: problem.rev, target: { ...target, input: problem.input }, trusted: false };
  try {
    const { crashes, summary } = await lab.run({ ...request, patches: [] }, context);
    const crash = crashes.find(({ kind, function: name }) => kind !== "memory-leak" && name);
    if (!crash || !solution.diff) return { title: null, reason: summary };
    const judged = await lab.validate({ ...request, crash: fromDecoded(crash), patch: solution.diff }, context);
    const isStillFailing = judged.concerns.some(({ message }) => /exits with status/.test(message));
    const passes = judged.verdict === "crash-gone" && !isStillFailing;
    return { title: passes ? crash.title : null, reason: isStillFailing ? "Its test fails with it." : judged.summary };
  } catch (error) {
    if (error instanceof FaultlineError && error.code === "broken-baseline")
      return { title: null, reason: error.problem };
    throw error;
  }
}

/** The `eval mine` operation. */
export async function mineTasks(input: EvalMineInput, context: WorkContext): Promise<Mining> {
  const { path: repository } = await findClone(input.repo, context);
  const target = { ...(await requireInputTarget(input)), attempts: 3 };
  const output = resolve(input.output);
  const journal = join(context.home, "evaluations", "mined.jsonl");
  mkdirSync(dirname(journal), { recursive: true });
  const known = new Map(readRecords(journal, tried).map(({ key, ...outcome }) => [key, outcome]));
  const mining: Mining = { tasks: [], tried: 0, leftOut: 0, output, notes: [] };
  const save = (): void =>
    replaceFile(
      output,
      `${JSON.stringify(
        mining.tasks.map(({ fix, test }) => ({ fix, test })),
        null,
        2,
      )}\n`,
    );
  save();

  const lab = await openValidator(context.home, input);
  const quiet = { ...context, onProgress: undefined };
  try {
    for (const fix of await listCommits(repository, input)) {
      if (mining.tasks.length >= input.limit) break;
      const changed = await changedBlobs(repository, fix);
      const tests = changed.filter(({ path }) => new RegExp(input.tests).test(path));
      const changesSource = changed.some((file) => isSource(file.path) && !tests.includes(file));
      if (tests.length === 0 || tests.length > MOST_TESTS || !changesSource) continue;
      const { subject, body, authorDate } = await readCommitText(repository, fix);
      const added = await git(repository, ["diff-tree", "-p", "-U0", fix, "--", ...tests.map(({ path }) => path)]);
      if (EXCLUDED.test([subject, body, added].join("\n"))) {
        mining.leftOut++;
        continue;
      }
      mining.tried++;
      for (const { blob: test } of tests) {
        const key = digest([fix, test, target]);
        const outcome = known.get(key) ?? (await tryTask(repository, { fix, test }, target, lab, quiet));
        if (!known.has(key)) appendRecord(journal, { key, ...outcome });
        context.onProgress?.({ stage: `${fix.slice(0, 12)} ${outcome.title ?? `is no task: ${outcome.reason}`}` });
        if (!outcome.title) continue;
        mining.tasks.push({ fix, test, title: outcome.title, date: new Date(authorDate).toISOString().slice(0, 10) });
        save();
        break;
      }
    }
  } finally {
    await lab.close();
  }
  return mining;
}
