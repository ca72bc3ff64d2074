import { join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { spellPath } from "../../contract/path-spelling.js";
import { keptGitIndex, worktreeCacheOf } from "../worktree-cache.js";
import { gitFailure, tryGit } from "./git.js";
import { gitIndexOf } from "./git-folders.js";
import { withoutPrograms } from "./without-programs.js";

export interface WorktreeStatus {
  top: string;
  /** The commit that is checked out; undefined before the first. */
  head: string | undefined;
  /** Every file that may differ from `head`: modified, staged, deleted or untracked. */
  paths: string[];
}

const STATUS = [
  ..."status --porcelain=v2 -z --branch --no-ahead-behind --no-renames".split(" "),
  "--ignore-submodules=all",
];
/** Settings that make git keep its untracked cache in the index file, and write to no other file. */
const REMEMBERING = [
  "core.untrackedCache=true",
  "status.showUntrackedFiles=all",
  "core.splitIndex=false",
  "index.sparse=false",
].flatMap((setting) => ["-c", setting]);

/** The fields before the path in a porcelain v2 record of a changed, an unmerged or an untracked file. */
const BEFORE_PATH = /^(?:1(?: [^ ]+){7}|u(?: [^ ]+){9}|\?) /;

async function readRecords(top: string, args: string[], env: Record<string, string> = {}): Promise<string[]> {
  const { ok, stdout, stderr } = await tryGit(top, args, { env: { ...(await withoutPrograms(top)), ...env } });
  if (!ok) throw gitFailure(top, STATUS, stderr);
  return stdout.toString("latin1").split("\0");
}

function pathsOf(records: string[]): string[] {
  // A path that ends in a slash is a nested repository, and is skipped.
  const files = records.filter((record) => BEFORE_PATH.test(record) && !record.endsWith("/"));
  return [...new Set(files.map((record) => spellPath(record.replace(BEFORE_PATH, ""))))];
}

/** Runs `git status` on a whole working tree. git gets a copy of its index, in which it can refresh its caches. */
export async function readStatus(home: string, top: string): Promise<WorktreeStatus> {
  const original = gitIndexOf(top);
  if (!original) {
    const remedy = "Leave out `worktree`, or ask from inside a checkout.";
    throw new CallerError("bad-input", `No files are checked out in ${top}.`, remedy);
  }
  const copy = keptGitIndex(original, join(worktreeCacheOf(home, top), "index"));
  const args = [...STATUS, "--untracked-files=all"];
  const records = copy
    ? await readRecords(top, [...REMEMBERING, ...args], { GIT_INDEX_FILE: copy, GIT_OPTIONAL_LOCKS: "1" })
    : await readRecords(top, args);
  return { top, head: /^# branch\.oid (\w+)$/.exec(records[0] ?? "")?.[1], paths: pathsOf(records) };
}

/** The tracked files that git reports as changed: those in `among`, or in the whole tree if that is empty. */
export async function readChangedPaths(top: string, among: string[]): Promise<string[]> {
  return pathsOf(await readRecords(top, [...STATUS, "--untracked-files=no", "--", ...among]));
}

/** The folders that an ignore rule covers, so that no file in them can count. */
export async function readIgnoredFolders(top: string): Promise<string[]> {
  const records = await readRecords(top, [...STATUS, "--untracked-files=all", "--ignored=matching"]);
  return records.filter((record) => /^! .*\/$/s.test(record)).map((record) => spellPath(record.slice(2, -1)));
}
