import { posix } from "node:path";
import type { Route, Routes } from "../../parse/kbuild/build-routes.js";
import { all, optionsIn } from "../../parse/kbuild/condition.js";
import { readIncludes } from "../../parse/kbuild/read-condition.js";
import type { KernelTree } from "./kernel-tree.js";

/** The ways in which Kbuild compiles a file: as an object of its own, or through a nearby C file that includes it. */
export type FindRoutes = (path: string) => Promise<Route[]>;

export function createRouteFinder(tree: KernelTree, routes: Routes): FindRoutes {
  const own = (path: string): Route[] => (/\.[cS]$/.test(path) && routes.get(path.slice(0, -2))) || [];
  const known = new Map<string, Promise<Route[]>>();

  async function throughIncluders(path: string): Promise<Route[]> {
    const folder = posix.dirname(path);
    const stems = [...routes.keys()].filter((stem) => [folder, posix.dirname(folder)].includes(posix.dirname(stem)));
    const found: Route[] = [];
    for (const source of stems.map((stem) => `${stem}.c`).filter((source) => tree.files.has(source))) {
      const text = await tree.read(source);
      if (!text.includes(`${posix.basename(path)}"`)) continue;
      for (const { name, condition } of readIncludes(String(text))) {
        if (posix.join(posix.dirname(source), name) !== path) continue;
        found.push(...own(source).map((route) => ({ ...route, part: all(route.part, condition) })));
      }
    }
    return found;
  }

  return async (path) => {
    if (own(path).length > 0 || /(?:^|\/)include\//.test(path)) return own(path);
    const found = known.get(path) ?? throughIncluders(path);
    known.set(path, found);
    return found;
  };
}

/** Finds a source file that is unconditionally part of the named module. */
export function findModule(
  tree: KernelTree,
  routes: Routes,
  name: string,
): { path: string; routes: Route[] } | undefined {
  for (const [stem, ways] of routes) {
    const own = ways.filter(({ module, part }) => module === name && optionsIn(part).length === 0);
    if (own.length > 0 && tree.files.has(`${stem}.c`)) return { path: `${stem}.c`, routes: own };
  }
  return undefined;
}
