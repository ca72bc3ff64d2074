import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { belongsTo, topAround } from "../git/git-folders.js";
import { replaceFile } from "../replace-file.js";

/** Where one repository's index lives. The folder can be copied into another home, under any name. */
export interface IndexLocation {
  name: string;
  folder: string;
  databaseFile: string;
  /** Where the repository was when last indexed. It may be gone. */
  repositoryPath: string;
  /** Set if `repositoryPath` matches the index by name only. Then only `faultline index` may index from that clone. */
  isBorrowed?: boolean;
}

const SOURCE_FILE = "repository-path";
const indexesFolder = (home: string): string => join(home, "indexes");

function locate(home: string, name: string, repositoryPath: string): IndexLocation {
  const folder = join(indexesFolder(home), name);
  return { name, folder, databaseFile: join(folder, "index.db"), repositoryPath };
}

/** Every index in the home, or just the one named `only`. */
export function listIndexes(home: string, only?: string): IndexLocation[] {
  const parent = indexesFolder(home);
  const names = existsSync(parent) ? readdirSync(parent).sort() : [];
  return names
    .filter((name) => name === (only ?? name) && existsSync(join(parent, name, SOURCE_FILE)))
    .map((name) => locate(home, name, readFileSync(join(parent, name, SOURCE_FILE), "utf8").replace(/\n$/, "")));
}

/**
 * The index of the repository at a path. A linked worktree shares its main repository's, unless it has one of its own
 * from release 0.1.0.
 */
export function indexAt(indexes: IndexLocation[], path: string): IndexLocation | undefined {
  return (
    indexes.find(({ repositoryPath }) => repositoryPath === path) ??
    indexes.find(({ repositoryPath }) => belongsTo(path, repositoryPath))
  );
}

/** The worktree that contains `cwd`, if it belongs to the indexed repository, and else that repository's own path. */
export function pathSeenFrom({ repositoryPath }: IndexLocation, cwd: string | undefined): string {
  const top = cwd === undefined || cwd === repositoryPath ? undefined : topAround(cwd);
  return top && belongsTo(top, repositoryPath) ? top : repositoryPath;
}

/** Makes the folder of an index if need be, and records where its repository is. */
export function registerIndex(home: string, name: string, repositoryPath: string): IndexLocation {
  const location = locate(home, name, repositoryPath);
  mkdirSync(location.folder, { recursive: true });
  replaceFile(join(location.folder, SOURCE_FILE), repositoryPath);
  return location;
}
