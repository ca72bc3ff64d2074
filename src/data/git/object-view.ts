import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.js";

/**
 * Runs `work` with an empty repository at `view`, which borrows the objects of `folder` through alternates. There, the
 * original's config and attributes change no diff, and an object that a partial clone lacks is simply missing: git
 * neither fetches it nor dies. The view is not bare, since `safe.bareRepository` may forbid that.
 */
export async function withObjectView<Result>(
  folder: string,
  view: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const args = [
    "rev-parse",
    "--show-object-format",
    "--path-format=absolute",
    "--git-path",
    "objects",
    "--git-path",
    "shallow",
  ];
  const [format, objects, shallow = ""] = (await git(folder, args)).split("\n");
  rmSync(view, { recursive: true, force: true });
  mkdirSync(view);
  try {
    await git(view, ["init", "--quiet", "--template=", `--object-format=${format}`]);
    writeFileSync(join(view, ".git/objects/info/alternates"), `${objects}\n`);
    if (existsSync(shallow)) copyFileSync(shallow, join(view, ".git/shallow"));
    return await work();
  } finally {
    rmSync(view, { recursive: true, force: true });
  }
}
