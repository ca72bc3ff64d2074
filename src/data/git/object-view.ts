import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.js";

/**
 * Runs work on an empty bare repository, made at `view`, that borrows another's objects and nothing else. There, the
 * other's settings and attributes change no diff, and an object that a partial clone lacks is simply missing: git
 * neither fetches it nor dies for it.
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
    await git(view, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
    writeFileSync(join(view, "objects/info/alternates"), `${objects}\n`);
    if (existsSync(shallow)) copyFileSync(shallow, join(view, "shallow"));
    return await work();
  } finally {
    rmSync(view, { recursive: true, force: true });
  }
}
