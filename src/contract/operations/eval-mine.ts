import { z } from "zod";
import { defineOperation } from "../operation.js";
import { gitName, scopeFields } from "../scope.js";
import { counted } from "../wording.js";
import { targetOptions } from "./validation.js";

const hash = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
export const minedTask = z.object({
  fix: hash.describe("The commit that mends the crash and brings its test"),
  test: hash.describe("That test's blob"),
});
export type MinedTask = z.infer<typeof minedTask>;

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text));
  } catch {
    return false;
  }
}

const CRASH_WORDS = "crash|segv|segfault|fault|overflow|after.free|double.free|bounds|assert|abort|null|san\\b|bug:";

export const evalMine = defineOperation({
  summary: "Find tasks for `eval fix` in a program's history",
  description:
    "A task is a commit whose own regression test crashes its parent, and passes with its changes to the source, " +
    "as `test` does. Commits that speak of a fuzzer or a vulnerability are left out. The newest come first, and the " +
    "same command resumes.",
  example: `--tests '^tests/' --build make --run './prog "$FAULTLINE_REPRO"' --test 'make check' -o tasks.json`,
  positional: [],
  input: z.object({
    tests: z
      .string()
      .min(1)
      .refine(isPattern, "it is no regular expression")
      .describe("A pattern that the paths of test files match"),
    output: z.string().min(1).default("tasks.json").describe("The file to write; it holds only hashes"),
    limit: z.number().int().min(1).default(30).describe("Tasks to find"),
    grep: z.string().min(1).default(CRASH_WORDS).describe("A pattern that a commit's message must match"),
    commit: z.array(gitName).optional().describe("Try only this commit, whatever its message"),
    skip: z.array(gitName).optional().describe("Leave this commit out"),
    since: z.string().min(1).optional().describe("The oldest date to try"),
    ...scopeFields,
    ...targetOptions.pick({ build: true, run: true, test: true, timeout: true, jobs: true, expose: true }).shape,
  }),
  output: z.object({
    tasks: z.array(minedTask.extend({ title: z.string().describe("The crash"), date: z.string() })),
    tried: z.number(),
    leftOut: z.number().describe("Commits that speak of a fuzzer or a vulnerability"),
    output: z.string(),
    notes: z.array(z.string()),
  }),
  render: ({ tasks, tried, leftOut, output }, style) =>
    [
      ...tasks.map(({ fix, date, title }) => `${style.location(fix.slice(0, 12))} ${date} ${title}`),
      style.strong(`${counted(tasks.length, "task")} in ${output}, of ${counted(tried, "commit")} tried.`),
      `Left out for a fuzzer or a vulnerability: ${leftOut}.`,
    ].join("\n"),
});
export type EvalMineInput = z.output<typeof evalMine.input>;
export type Mining = z.output<typeof evalMine.output>;
