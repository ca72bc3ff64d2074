import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { isCompiled } from "../file-start.js";
import { createScratchFolder } from "../scratch-folder.js";
import { copyGitIndex } from "../worktree-cache.js";
import { git } from "./git.js";
import { withoutPrograms } from "./without-programs.js";

/** A patch from HEAD to the files as they are now, untracked ones included. Nothing is written to the repository. */
export async function diffWorktree(repo: string): Promise<string> {
  const pathOf = async (name: string): Promise<string> =>
    (await git(repo, ["rev-parse", "--path-format=absolute", "--git-path", name])).trimEnd();
  const scratch = await createScratchFolder("worktree");
  try {
    const env = {
      ...(await withoutPrograms(repo)),
      GIT_INDEX_FILE: join(scratch.path, "index"),
      GIT_OBJECT_DIRECTORY: join(scratch.path, "objects"),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(await pathOf("objects")),
    };
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    // Starting from a copy of the user's index lets git skip unchanged files without reading them.
    copyGitIndex(await pathOf("index"), env.GIT_INDEX_FILE);
    const add = ["-c", "core.splitIndex=false", "add"];
    await git(repo, [...add, "--update"], { env });
    const untracked = (await git(repo, ["ls-files", "-z", "--others", "--exclude-standard"], { env })).split("\0");
    // Skip folders, which are nested repositories, and compiled files, which would seem up to date and hide an edit.
    const sources = untracked.filter((path) => path && !path.endsWith("/") && !isCompiled(join(repo, path)));
    const input = sources.join("\0");
    if (input) await git(repo, [...add, "--pathspec-from-file=-", "--pathspec-file-nul"], { env, input });
    // A threshold of 1 makes git emit binary patches, in which text that is not UTF-8 keeps its bytes.
    const diff = ["diff-index", "--cached", "--binary", "--no-renames", "--ignore-submodules", "HEAD"];
    return await git(repo, ["-c", "core.bigFileThreshold=1", ...diff], { env });
  } finally {
    await scratch.remove();
  }
}
