import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { createScratchFolder } from "../scratch-folder.js";
import { git } from "./git.js";

/** A patch from HEAD to the files as they are now, untracked ones included. Nothing is written to the repository. */
export async function diffWorktree(repo: string): Promise<string> {
  const pathOf = async (name: string): Promise<string> =>
    (await git(repo, ["rev-parse", "--path-format=absolute", "--git-path", name])).trimEnd();
  const scratch = await createScratchFolder("worktree");
  try {
    const env = {
      GIT_INDEX_FILE: join(scratch.path, "index"),
      GIT_OBJECT_DIRECTORY: join(scratch.path, "objects"),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(await pathOf("objects")),
    };
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    // The user's index knows which files are unchanged, without reading them.
    await copyFile(await pathOf("index"), env.GIT_INDEX_FILE);
    await git(repo, ["-c", "core.splitIndex=false", "add", "--all"], { env });
    // As a binary patch, text that is not UTF-8 keeps its bytes.
    const diff = ["diff-index", "--cached", "--binary", "--no-renames", "--ignore-submodules", "HEAD"];
    return await git(repo, ["-c", "core.bigFileThreshold=1", ...diff], { env });
  } finally {
    await scratch.remove();
  }
}
