import { existsSync, readFileSync } from "node:fs";
import { git } from "./git.js";
import { findCommits } from "./repository.js";

const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);

/** HEAD and every branch and tag that leads to a commit, by full name. */
export async function readRefs(folder: string): Promise<{ name: string; sha: string }[]> {
  const listed = await git(folder, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags", "refs/remotes"]);
  const names = ["HEAD", ...linesOf(listed)];
  const shas = await findCommits(folder, names);
  return names.flatMap((name, at) => (shas[at] ? [{ name, sha: shas[at] }] : []));
}

/** The tags that contain `from` and are reachable from `to`, or that match a glob; oldest first. */
export async function listTags(
  folder: string,
  which: { from: string; to: string } | { glob: string },
): Promise<string[]> {
  const filter = "glob" in which ? ["--", which.glob] : [`--contains=${which.from}`, `--merged=${which.to}`];
  const args = ["tag", "--list", "--no-column", "--sort=version:refname", "--sort=creatordate", ...filter];
  return linesOf(await git(folder, args));
}

export async function readCommitDates(folder: string, shas: string[]): Promise<Map<string, number>> {
  const args = ["rev-list", "--no-walk", "--timestamp", "--stdin"];
  const rows = linesOf(await git(folder, args, { input: shas.join("\n") })).map((line) => line.split(" "));
  return new Map(rows.map(([date, sha = ""]) => [sha, Number(date)]));
}

/** How many ancestors of `tip` are not ancestors of `known`, counted no further than `most`. */
export async function countCommitsBeyond(folder: string, tip: string, known: string[], most: number): Promise<number> {
  const args = ["rev-list", "--count", `--max-count=${most}`, "--ignore-missing", "--stdin"];
  return Number(await git(folder, args, { input: [tip, ...known.map((sha) => `^${sha}`)].join("\n") }));
}

/** A note, if there are replace refs, that they are ignored: they are per clone, and a hash must mean one commit. */
export async function describeReplaceRefs(folder: string): Promise<string[]> {
  if (!(await git(folder, ["for-each-ref", "--count=1", "refs/replace"]))) return [];
  return ["Replace refs are ignored: commits are read as they are stored, as by `git --no-replace-objects`."];
}

/** The boundary commits of a shallow clone, from `.git/shallow`. */
export async function readShallowEnds(folder: string): Promise<string[]> {
  const file = (await git(folder, ["rev-parse", "--path-format=absolute", "--git-path", "shallow"])).trimEnd();
  return existsSync(file) ? linesOf(readFileSync(file, "utf8")).sort() : [];
}
