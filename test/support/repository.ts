import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

const scratch = mkdtempSync(join(tmpdir(), "faultline-test-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** An empty folder, removed when the test file ends. */
export const temporaryFolder = () => mkdtempSync(join(scratch, "t"));

/** File contents by path; null deletes the file. */
export type Files = Record<string, string | Buffer | null>;

/** A real git repository on branch `main`, whose commits are one hour apart. */
export function createRepository(name = "project") {
  const path = join(temporaryFolder(), name);
  mkdirSync(path);
  let clock = 1_600_000_000;

  function git(...args: string[]) {
    const env = {
      PATH: process.env.PATH,
      LC_ALL: "C.UTF-8",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_AUTHOR_NAME: "Example",
      GIT_AUTHOR_EMAIL: "example@example.org",
      GIT_AUTHOR_DATE: `${clock} +0000`,
      GIT_COMMITTER_NAME: "Example",
      GIT_COMMITTER_EMAIL: "example@example.org",
      GIT_COMMITTER_DATE: `${clock} +0000`,
    };
    if (["commit", "merge", "cherry-pick", "revert", "tag"].includes(args[0]!)) clock += 3600;
    return execFileSync("git", args, { cwd: path, env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 }).trimEnd();
  }

  /** For commands such as `grep`, which exit with 1 when they have nothing to say. */
  function gitOrNothing(...args: string[]) {
    try {
      return git(...args);
    } catch (error) {
      if ((error as { status: number }).status === 1) return "";
      throw error;
    }
  }

  function write(files: Files) {
    for (const [file, content] of Object.entries(files)) {
      const target = join(path, file);
      mkdirSync(dirname(target), { recursive: true });
      if (content === null) rmSync(target);
      else writeFileSync(target, content);
    }
  }

  /** Commits the files and returns the hash. */
  function commit(message: string, files: Files = {}) {
    write(files);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  }

  git("init", "-q", "-b", "main");
  return { path, git, gitOrNothing, write, commit };
}
