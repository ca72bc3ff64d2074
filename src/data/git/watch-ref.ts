import { stampAt } from "../file-stamp.js";
import { gitFoldersOf, readGitFile } from "./git-folders.js";

const PLAIN_NAME = /^\w[\w.-]*(\/\w[\w.-]*)*$/;
/** Where git looks for a name, in its order of preference. */
export const REF_FOLDERS = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
const MOST_SYMBOLIC_STEPS = 5;

/**
 * Returns a test that a ref has not moved, or undefined for an expression such as `v6.1~2`. git replaces a file
 * whenever a ref changes, so the test only calls stat, at a tenth of the cost of asking git.
 */
export function watchRef(repositoryPath: string, name: string): (() => boolean) | undefined {
  const found = gitFoldersOf(repositoryPath);
  if (!found || !PLAIN_NAME.test(name) || name.includes("..")) return undefined;
  const folders = [...new Set([found.own, found.common])];

  const files = [...REF_FOLDERS.map((prefix) => prefix + name), `refs/remotes/${name}/HEAD`];
  const stamps = new Map<string, string | undefined>();
  for (const folder of folders) {
    for (const path of [`${folder}/packed-refs`, `${folder}/reftable/tables.list`]) stamps.set(path, stampAt(path));
  }
  for (const [at, file] of files.entries()) {
    if (at > REF_FOLDERS.length + MOST_SYMBOLIC_STEPS) return undefined;
    for (const path of folders.map((folder) => `${folder}/${file}`)) {
      stamps.set(path, stampAt(path));
      const target = stamps.get(path) && /^ref: *(\S+)/.exec(readGitFile(path) ?? "")?.[1];
      if (target) files.push(target);
    }
  }
  const watched = [...stamps];
  return () => watched.every(([path, stamp]) => stampAt(path) === stamp);
}
