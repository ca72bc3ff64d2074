import { createTwoFilesPatch } from "diff";
import { CallerError } from "../../contract/errors.js";
import type { QueryInput } from "../../contract/queries.js";
import type { ChangedPath } from "../../data/git/range.js";
import { filePatches } from "../../parse/diff/parse-diff.js";
import type { Context } from "../context.js";
import type { Snapshot } from "../snapshot.js";

/** The change under review: a commit, a range, a patch or uncommitted edits. */
export interface Change {
  /** A snapshot with the changed files as they were before. Its other files may come from another revision. */
  before: Snapshot;
  /** The whole tree after the change. */
  after: Snapshot;
  /** The revision whose history is read. */
  indexed: Snapshot;
  baseCommit: string | null;
  commit: string;
  paths: ChangedPath[];
  notes: string[];
}

/** The change that a query's patch or working tree makes on top of its revision. */
export async function changeOverRevision(input: QueryInput<"review">, context: Context): Promise<Change> {
  const { repo, rev, patch } = input;
  const before = await context.snapshot(patch ? { ...input, patch: undefined } : { repo, rev });
  const squashed = patch && squash(before, patch);
  const after = await context.snapshot({ ...input, patch: squashed });
  if (!patch && after === before) {
    throw new CallerError("bad-input", "There is nothing to review.", "Give a commit, a range FROM..TO, or a patch.");
  }
  const changed = squashed === undefined ? differingPaths(before, after) : filePatches(squashed);
  const paths = changed.map(({ path, oldPath }) => ({ path, oldPath, oldOid: before.code.file(oldPath)?.oid }));
  const { sha } = before.revision;
  return { before, after, indexed: before, baseCommit: sha, commit: sha, paths, notes: [] };
}

function differingPaths(before: Snapshot, after: Snapshot): Pick<ChangedPath, "path" | "oldPath">[] {
  const [old, now] = [before, after].map(({ code }) => new Map(code.files().map(({ path, oid }) => [path, oid])));
  const all = new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])]);
  return [...all].filter((path) => old?.get(path) !== now?.get(path)).map((path) => ({ path, oldPath: path }));
}

/** Squashes a patch series into one diff per file, since `withPatch` cannot apply several diffs to the same file. */
function squash({ code, revision }: Snapshot, series: string): string {
  const mails = series.split(/^(?=From [0-9a-f]{40,64} )/m).filter((mail) => /^(diff --git|\+\+\+) /m.test(mail));
  const patches = (mails.length > 1 ? mails : [series]).flatMap(filePatches);
  const touched = patches.flatMap(({ path, oldPath }) => [...new Set([path, oldPath])]);
  if (mails.length < 2 && new Set(touched).size === touched.length) return series;

  const original = (path: string): string | null => {
    const file = code.file(path);
    return file
      ? code
          .lines(file)
          .map((line) => `${line}\n`)
          .join("")
      : null;
  };
  const texts = new Map(touched.map((path) => [path, original(path)]));
  for (const { path, oldPath, status, apply } of patches) {
    const before = texts.get(oldPath) ?? "";
    // The index does not record whether a file ends in a newline, so the patch is tried both ways.
    const after = [before, before.slice(0, -1)].map(apply).find((text) => text !== undefined);
    if (after === undefined) {
      const problem = `The series does not apply to ${path} at ${revision.sha.slice(0, 12)}.`;
      throw new CallerError("bad-input", problem, "Give `rev` the revision that it was made for.");
    }
    if (status === "renamed") texts.set(oldPath, null);
    texts.set(path, after);
  }
  const diffs = [...texts].map(([path, after]) => {
    const before = original(path);
    const [from, to] = [before === null ? "/dev/null" : `a/${path}`, after === null ? "/dev/null" : `b/${path}`];
    return (before ?? "") === (after ?? "") ? "" : createTwoFilesPatch(from, to, before ?? "", after ?? "");
  });
  return diffs.join("");
}
