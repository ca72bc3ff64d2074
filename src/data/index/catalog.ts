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
  /** `repositoryPath` is a clone that merely has the index's name. Only `index` may write the one into the other. */
  isBorrowed?: boolean;
}

const SOURCE_FILE = "repository-path";
const indexesFolder = (home: string): string => join(home, "indexes");

function locate(home: string, name: string, repositoryPath: string): IndexLocation {
  const folder = join(indexesFolder(home), name);
  return { name, folder, databaseFile: join(folder, "index.db"), repositoryPath };
}

/** All of them, or the one with the name `only`. */
export function listIndexes(home: string, only?: string): IndexLocation[] {
  const parent = indexesFolder(home);
  const names = existsSync(parent) ? readdirSync(parent).sort() : [];
  return names
    .filter((name) => name === (only ?? name) && existsSync(join(parent, name, SOURCE_FILE)))
    .map((name) => locate(home, name, readFileSync(join(parent, name, SOURCE_FILE), "utf8").replace(/\n$/, "")));
}

/** The index of the repository at a path. A linked working tree shares its repository's, unless 0.1.0 gave it its own. */
export function indexAt(indexes: IndexLocation[], path: string): IndexLocation | undefined {
  return (
    indexes.find(({ repositoryPath }) => repositoryPath === path) ??
    indexes.find(({ repositoryPath }) => belongsTo(path, repositoryPath))
  );
}

/** The folder whose HEAD and files a caller means by an index's name: the working tree around `cwd`, if it is one of its. */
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
