// Finds why a patch that applies may not build: it uses what the branch lacks, or removes what the branch still uses.
import { posix } from "node:path";
import { counted } from "../../contract/wording.js";
import { isSource } from "../../lab/review/policy.js";
import { isName, type Source } from "../merge/source.js";
import { aritiesOf, localsOf } from "../merge/usage.js";
import { changedFunctions, type Files, localMisfits, type Misfit } from "./locals.js";
import type { Tree } from "./tree.js";

/** The most files that are read for one name. */
const MOST_HOLDERS = 30;
const LONGEST_CALL = 12;

/** The branch and upstream, each before and after the commit. */
export interface Trees {
  branch: Tree;
  result: Tree;
  base: Tree;
  theirs: Tree;
}

const namesIn = (sources: Source[]): Set<string> =>
  new Set(sources.flatMap((source) => source.tokens().filter(isName)));
const definedIn = (sources: Source[]): Set<string> =>
  new Set(sources.flatMap(({ definitions }) => definitions.map(({ name }) => name)));
const aritiesIn = (sources: Source[]): Map<string, Set<number>> =>
  aritiesOf(sources.flatMap((source) => source.tokens()));

async function sourcesOf(tree: Tree, paths: string[]): Promise<Source[]> {
  const sources = await Promise.all([...new Set(paths)].filter(isSource).map((path) => tree.source(path)));
  return sources.filter((source) => source !== undefined);
}

/** The files that have the name in their code, headers first. */
async function usersOf(tree: Tree, name: string): Promise<Source[]> {
  const paths = (await tree.filesWith([name])).get(name) ?? [];
  const headersFirst = paths.toSorted((a, b) => Number(b.endsWith(".h")) - Number(a.endsWith(".h")));
  const word = new RegExp(`\\b${name}\\b`);
  const sources = await sourcesOf(tree, headersFirst.slice(0, MOST_HOLDERS));
  return sources.filter((source) => source.code.some((line) => word.test(line)));
}

const definerOf = (sources: Source[], name: string): Source | undefined =>
  sources.find((source) => definedIn([source]).has(name));

const pathWith = (sources: Source[], name: string): string =>
  sources.find((source) => source.tokens().includes(name))?.path ?? "";

async function missingNames(trees: Trees, files: Files): Promise<Misfit[]> {
  const [known, defined] = [namesIn(files.branch), definedIn(files.result)];
  const locals = files.result.flatMap((source) =>
    changedFunctions(source, files).flatMap((block) => [...localsOf(source.statements(block))]),
  );
  const fresh = [...namesIn(files.result)].filter(
    (name) => !known.has(name) && !defined.has(name) && !locals.includes(name),
  );
  const lacking: string[] = [];
  const holders = await trees.branch.filesWith(fresh);
  for (const [name, paths] of holders) {
    if (paths.length <= MOST_HOLDERS && (await usersOf(trees.branch, name)).length === 0) lacking.push(name);
  }
  await trees.base.filesWith(lacking);
  const misfits: Misfit[] = [];
  for (const name of lacking) {
    // A name that upstream does not define either comes from a library or from the build.
    const origin = (definerOf(await usersOf(trees.base, name), name) ?? definerOf(files.theirs, name))?.path;
    const message = `the patch uses ${name}, which the branch lacks; upstream defines it in ${origin}`;
    if (origin) misfits.push({ path: pathWith(files.result, name), name, message, origin });
  }
  return misfits;
}

/** Finds static names and macros that a hunk uses but cannot see, because it followed its function to another file. */
async function privateNames({ result }: Trees, files: Files): Promise<Misfit[]> {
  const misfits: Misfit[] = [];
  for (const source of files.result.filter(({ path }) => !files.theirs.some((other) => other.path === path))) {
    const known = namesIn(files.branch.filter(({ path }) => path === source.path));
    const own = definedIn([source]);
    const privates = files.theirs
      .flatMap(({ path, definitions }) => (path.endsWith(".c") ? definitions : []))
      .filter(({ kind, linkage }) => linkage === "static" || kind === "macro");
    const used = namesIn([source]);
    for (const name of new Set(privates.map((definition) => definition.name))) {
      const users = used.has(name) && !known.has(name) && !own.has(name) ? await usersOf(result, name) : [];
      const definer = definerOf(users, name)?.path;
      if (!definer || users.some(({ path }) => path.endsWith(".h"))) continue;
      misfits.push({ path: source.path, name, message: `the patch uses ${name} here, which is private to ${definer}` });
    }
  }
  return misfits;
}

async function missingHeaders({ base, result }: Trees, files: Files): Promise<Misfit[]> {
  const includes = (sources: Source[]): string[] =>
    sources.flatMap(({ code }) => code.flatMap((line) => /^\s*#\s*include\s*[<"]([\w./-]+)/.exec(line)?.[1] ?? []));
  const known = includes(files.branch);
  const misfits: Misfit[] = [];
  for (const source of files.result) {
    for (const name of includes([source]).filter((header) => !known.includes(header))) {
      const places = [posix.dirname(source.path), "include", "."]
        .map((folder) => posix.join(folder, name))
        .filter((path) => !path.startsWith(".."));
      const holding = async (tree: Tree): Promise<string | undefined> => (await sourcesOf(tree, places))[0]?.path;
      const origin = await holding(base);
      const isLacking =
        origin && !(await holding(result)) && !(await result.store.renames(base.commit, result.commit)).has(origin);
      if (isLacking)
        misfits.push({
          path: source.path,
          name,
          message: `the patch includes ${name}, which the branch lacks`,
          origin,
        });
    }
  }
  return misfits;
}

async function namesStillUsed(trees: Trees, files: Files): Promise<Misfit[]> {
  const [defined, upstream] = [definedIn(files.result), namesIn(files.theirs)];
  const removed = [...definedIn(files.branch)].filter(
    (name) => isName(name) && !defined.has(name) && !upstream.has(name),
  );
  const holders = await trees.result.filesWith(removed);
  const misfits: Misfit[] = [];
  for (const [name, paths] of holders) {
    const users = paths.length <= MOST_HOLDERS ? await usersOf(trees.result, name) : [];
    const [user] = users;
    if (!user || definerOf(users, name) || (await usersOf(trees.theirs, name)).length > 0) continue;
    misfits.push({
      path: user.path,
      name,
      message: `the patch removes ${name}, which the branch still uses`,
      origin: user.path,
    });
  }
  return misfits;
}

/** The argument counts used with a name in a file. Only lines near each mention are read, to save time. */
function aritiesNear(source: Source, name: string): number[] {
  const lines = source.code.flatMap((line, start) => (line.includes(name) ? { start, end: start + LONGEST_CALL } : []));
  return lines.flatMap((range) => [...(aritiesOf(source.tokens(range)).get(name) ?? [])]);
}

async function wrongArities(trees: Trees, files: Files): Promise<Misfit[]> {
  const [before, after] = [aritiesIn(files.branch), aritiesIn(files.result)];
  const isChanged = (name: string): boolean =>
    [...(after.get(name) ?? [])].some((count) => !before.get(name)?.has(count));
  const upstream = aritiesIn(files.theirs);
  const suspects = [...after.keys()].filter((name) => upstream.get(name)?.size === 1 && isChanged(name));
  await trees.result.filesWith(suspects);
  const misfits: Misfit[] = [];
  for (const name of suspects) {
    const [wanted = 0] = upstream.get(name) ?? [];
    const others = (source: Source): number[] => aritiesNear(source, name).filter((count) => count !== wanted);
    const users = await usersOf(trees.result, name);
    const odd = users.find((source) => others(source).length > 0);
    if (!odd || users.some((source) => others(source).includes(Number.POSITIVE_INFINITY))) continue;
    // Skip a name whose argument count varies upstream too: it is variadic, or has several definitions.
    const upstreamUsers = await usersOf(trees.theirs, name);
    const origin = definerOf(upstreamUsers, name)?.path;
    if (!origin || upstreamUsers.some((source) => others(source).length > 0)) continue;
    const message = `${name}() takes ${counted(wanted, "argument")} in the patch, and ${others(odd)[0]} in the branch`;
    misfits.push({ path: odd.path, name, message, origin });
  }
  return misfits;
}

/** Finds why an applied patch would not build or work. `edited` are the branch's changed files, `paths` upstream's. */
export async function findMisfits(trees: Trees, edited: string[], paths: string[]): Promise<Misfit[]> {
  const files: Files = {
    branch: await sourcesOf(trees.branch, edited),
    result: await sourcesOf(trees.result, edited),
    base: await sourcesOf(trees.base, paths),
    theirs: await sourcesOf(trees.theirs, paths),
  };
  const misfits = localMisfits(files);
  for (const check of [missingNames, privateNames, missingHeaders, namesStillUsed, wrongArities])
    misfits.push(...(await check(trees, files)));
  return misfits;
}
