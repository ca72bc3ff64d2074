import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { applyPatch, createTwoFilesPatch } from "diff";
import { type Verdict, validation } from "../../src/contract/validation.js";
import { parseDiff } from "../../src/parse/diff/parse-diff.js";

export interface NovelPatch {
  path: string;
  /** The repaired file, different each time so that no compiler cache has seen it. */
  text(extraLine?: string): string;
  /** The whole `validate` command of that copy of Faultline, which must give this verdict. */
  validate(main: string, args: string[], expected: Verdict, extraLine?: string): void;
}

/** `patchFile` changes one C file, and stops the crash. */
export function readPatch(repo: string, rev: string, patchFile: string): NovelPatch {
  const patch = readFileSync(patchFile, "utf8");
  const path = parseDiff(patch)[0]?.path ?? "";
  const original = execFileSync("git", ["-C", repo, "show", `${rev}:${path}`], { encoding: "utf8" });
  const repaired = applyPatch(original, patch);
  if (repaired === false) throw new Error("The patch does not apply.");
  const text = (extraLine = ""): string =>
    `${repaired}static const long bench_stamp __used = ${Date.now()};\n${extraLine}`;

  function validate(main: string, args: string[], expected: Verdict, extraLine?: string): void {
    const input = createTwoFilesPatch(`a/${path}`, `b/${path}`, original, text(extraLine));
    const common = ["--repo", repo, "--rev", rev, "--runs", "3", "--accel", "tcg", "--cpus", "1", "--json"];
    const { stdout, stderr } = spawnSync(process.execPath, [main, "validate", "-", ...common, ...args], {
      input,
      encoding: "utf8",
    });
    if (!stdout || validation.parse(JSON.parse(stdout)).verdict !== expected) throw new Error(stdout + stderr);
  }
  return { path, text, validate };
}
