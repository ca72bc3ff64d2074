import { readFileSync, statSync } from "node:fs";

const PLAIN_NAME = /^\w[\w.-]*(\/\w[\w.-]*)*$/;
/** Where git looks for a name, in its order of preference. */
export const REF_FOLDERS = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
const MOST_SYMBOLIC_STEPS = 5;

/**
 * A test of whether a ref still means what it means now, for a tenth of the cost of asking git: git replaces a file
 * for every change of a ref. undefined for an expression such as `v6.1~2`, and for a linked work tree.
 */
export function watchRef(repositoryPath: string, name: string): (() => boolean) | undefined {
  const folder = [`${repositoryPath}/.git`, repositoryPath].find((candidate) => statOf(`${candidate}/refs`));
  if (!folder || !PLAIN_NAME.test(name) || name.includes("..")) return undefined;
  if (folder === repositoryPath && statOf(`${folder}/.git`)) return undefined;

  const files = [...REF_FOLDERS.map((prefix) => prefix + name), `refs/remotes/${name}/HEAD`];
  const stamps = new Map<string, string | undefined>();
  for (const file of ["packed-refs", "reftable/tables.list"]) stamps.set(file, statOf(`${folder}/${file}`));
  for (const [at, file] of files.entries()) {
    if (at > REF_FOLDERS.length + MOST_SYMBOLIC_STEPS) return undefined;
    stamps.set(file, statOf(`${folder}/${file}`));
    const target = stamps.get(file) && symbolicTarget(`${folder}/${file}`);
    if (target) files.push(target);
  }
  const watched = [...stamps];
  return () => watched.every(([file, stamp]) => statOf(`${folder}/${file}`) === stamp);
}

function statOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
  } catch {
    return undefined;
  }
}

function symbolicTarget(path: string): string | undefined {
  try {
    return /^ref: *(\S+)/.exec(readFileSync(path, "utf8"))?.[1];
  } catch {
    return undefined;
  }
}
