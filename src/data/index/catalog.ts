import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../replace-file.js";

/** Where one repository's index lives. The folder can be copied into another home, under any name. */
export interface IndexLocation {
  name: string;
  folder: string;
  databaseFile: string;
  /** Where the repository was when last indexed. It may be gone. */
  repositoryPath: string;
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

/** Makes the folder of an index if need be, and records where its repository is. */
export function registerIndex(home: string, name: string, repositoryPath: string): IndexLocation {
  const location = locate(home, name, repositoryPath);
  mkdirSync(location.folder, { recursive: true });
  replaceFile(join(location.folder, SOURCE_FILE), repositoryPath);
  return location;
}
