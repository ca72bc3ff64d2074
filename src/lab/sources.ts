import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { git, NO_SETTINGS, tryGit } from "../data/git/git.js";
import { requireFetched } from "../data/git/partial-clone.js";
import { resolveCommit } from "../data/git/repository.js";
import { createScratchFolder } from "../data/scratch-folder.js";
import { type AppliedPatch, applyPatch } from "./apply-patch.js";

/** A repository's objects, borrowed by a scratch repository so that nothing is ever written to the user's. */
export interface Sources {
  apply(commit: string, patch: string): Promise<AppliedPatch | { refusal: string }>;
  /** The paths that a checkout of `tree` in a build tree would change; with `only`, those that it would add or delete. */
  differences(folder: string, tree: string, only?: "added-or-deleted"): Promise<string[]>;
  /** Checks `tree` out into a build tree. Only files that differ are written, so the rest keep their mtimes. */
  checkout(folder: string, tree: string): Promise<void>;
  /** The diff between two trees, decoded as latin1 so that each character is one byte. */
  diff(from: string, to: string): Promise<string>;
  /** A file's text; empty if there is none. */
  read(tree: string, path: string): Promise<string>;
  close(): Promise<void>;
}

export async function openSources(repo: string, commit: string): Promise<Sources> {
  await requireFetched(repo, await resolveCommit(repo, commit));
  const objects = await git(repo, ["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  const { path: scratch, remove } = await createScratchFolder("sources");
  const env = { ...NO_SETTINGS, GIT_DIR: scratch };
  const format = commit.length === 64 ? "sha256" : "sha1";
  await git(scratch, ["init", "-q", "--bare", "--template=", `--object-format=${format}`], { env });
  await writeFile(join(scratch, "objects/info/alternates"), objects);
  const inTree = (folder: string): Record<string, string> => ({
    ...env,
    GIT_INDEX_FILE: join(folder, "index"),
    GIT_WORK_TREE: join(folder, "src"),
  });

  return {
    apply: (base, patch) => applyPatch({ scratch, env }, base, patch),
    async differences(folder, tree, only) {
      const filter = only ? ["--diff-filter=ADT"] : [];
      const args = ["diff-index", "--cached", "--no-renames", "--name-only", "-z", ...filter, tree];
      return (await git(scratch, args, { env: inTree(folder) })).split("\0").filter(Boolean);
    },
    async checkout(folder, tree) {
      // The caller holds the build tree's lock, so an index.lock can only be left over from a killed run.
      await rm(join(folder, "index.lock"), { force: true });
      const args = ["-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree];
      await git(scratch, args, { env: inTree(folder) });
    },
    diff: async (from, to) =>
      (await tryGit(scratch, ["diff-tree", "-p", "--no-renames", from, to], { env })).stdout.toString("latin1"),
    read: async (tree, path) =>
      (await tryGit(scratch, ["cat-file", "blob", `${tree}:${path}`], { env })).stdout.toString(),
    close: remove,
  };
}
