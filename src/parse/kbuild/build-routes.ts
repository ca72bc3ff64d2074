import { posix } from "node:path";
import { ALWAYS, all, type Condition, evaluate, type Level, MODULE, NO, type Values, YES } from "./condition.js";
import { readMakefile, type Variables } from "./makefile.js";

/** One way in which kbuild comes to compile a source. */
export interface Route {
  /** The condition under which kbuild descends into the folders on the way. */
  folders: Condition;
  /** The condition of the `obj-` line, which decides between vmlinux and a module. */
  link: Condition;
  /** The condition under which the source is part of that line's object, and the function part of the source. */
  part: Condition;
  /** The name of that line's object, as `lsmod` would print it. */
  module: string;
}

/** The routes of each source file, keyed by its path without the extension. */
export type Routes = ReadonlyMap<string, Route[]>;

const LISTS = ["obj-y", "lib-y"];
const TOP_LISTS = ["init-y", "core-y", "drivers-y", "net-y", "libs-y", "virt-y", "head-y"];

export const moduleName = (name: string): string => name.replaceAll("-", "_");

export const conditionOf = ({ folders, link, part }: Route): Condition => all(folders, link, part);

/** Whether the route builds its source into vmlinux, into a module, or not at all. */
export function builtLevel({ folders, link, part }: Route, values: Values, unknown: Level): Level {
  const [entered, linked, included] = [folders, link, part].map((condition) => evaluate(condition, values, unknown));
  if (entered === NO || included === NO) return NO;
  if (linked === MODULE) return MODULE;
  // In a folder that is entered only for modules, nothing is linked into vmlinux.
  return linked === YES && entered === YES && included === YES ? YES : NO;
}

/** Walks the makefiles from the top, since an object may be listed far from its source, as KVM's are. */
export function readRoutes(files: ReadonlyMap<string, string>, sourceArchitecture: string): Routes {
  const routes = new Map<string, Route[]>();

  function read(path: string, folder: string, isTop: boolean): Variables {
    const given = { srctree: ".", objtree: ".", src: folder, obj: folder, SRCARCH: sourceArchitecture, BITS: "64" };
    return readMakefile(path, { files, given, isTop });
  }

  function addObject(folder: string, variables: Variables, names: string[], route: Route): void {
    const [name = ""] = names;
    const parts = ["y", "objs"].flatMap((suffix) => variables.get(`${name}-${suffix}`) ?? []);
    // An object may be a part of itself, as in `foo-y := foo.o bar.o`.
    if (parts.length === 0 || names.includes(name, 1)) {
      const stem = posix.join(folder, name);
      routes.set(stem, [...(routes.get(stem) ?? []), route]);
      return;
    }
    for (const { text, when } of parts.filter(({ text }) => text.endsWith(".o"))) {
      addObject(folder, variables, [text.slice(0, -2), ...names], { ...route, part: all(route.part, when) });
    }
  }

  function addLists(variables: Variables, lists: string[], trail: string[], folders: Condition): void {
    const [folder = "."] = trail;
    for (const { text, when } of lists.flatMap((list) => variables.get(list) ?? [])) {
      if (text.endsWith("/")) enter([posix.join(folder, text, "."), ...trail], all(folders, when));
      if (!text.endsWith(".o")) continue;
      const module = moduleName(posix.basename(text, ".o"));
      addObject(folder, variables, [text.slice(0, -2)], { folders, link: when, part: ALWAYS, module });
    }
  }

  function enter(trail: string[], folders: Condition): void {
    const [folder = "."] = trail;
    const path = [posix.join(folder, "Kbuild"), posix.join(folder, "Makefile")].find((name) => files.has(name));
    if (path && !trail.includes(folder, 1)) addLists(read(path, folder, false), LISTS, trail, folders);
  }

  for (const path of ["Makefile", `arch/${sourceArchitecture}/Makefile`]) {
    addLists(read(path, ".", true), TOP_LISTS, ["."], ALWAYS);
  }
  if (files.has("Kbuild")) enter(["."], ALWAYS);
  return routes;
}
