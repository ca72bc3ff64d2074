import { posix } from "node:path";
import type { Crash, Frame } from "../../contract/crash.js";
import type { DefinitionSummary } from "../../contract/operations/symbols.js";
import { moduleName, type Route } from "../../parse/kbuild/build-routes.js";
import { all, NEVER, termsOf } from "../../parse/kbuild/condition.js";
import { readPreprocessorCondition } from "../../parse/kbuild/read-condition.js";
import { isMachinery } from "../../parse/report/machinery.js";
import type { DefinitionReader, FindDefinitions } from "./find-definitions.js";
import type { KernelTree } from "./kernel-tree.js";
import type { FindRoutes } from "./source-routes.js";

export interface Sources {
  tree: KernelTree;
  reader: DefinitionReader;
  find: FindDefinitions;
  routesOf: FindRoutes;
  sourceArchitecture: string;
}

/** A frame, and each definition that it may have run. */
export interface Sighting {
  frame: Frame;
  stack: number;
  candidates: (DefinitionSummary & { routes: Route[] })[];
}
export type Candidate = Sighting["candidates"][number];

/** From the name of a generated wrapper to the name that the source defines. */
const WRAPPERS: [pattern: RegExp, name: string][] = [
  [/^__(?:x64|x32|ia32|arm64|do|se)_((?:compat_)?sys_)/, "$1"],
  [/^____(bpf_)/, "$1"],
  [/^_*(?:asm_)?(sysvec_|common_interrupt)/, "$1"],
  [/^asm_(exc_)/, "$1"],
];
/** Labels inside the entry code, which is always built, so their frames are skipped. */
const ENTRY_LABEL = /^(?:entry_(?:SYS|INT)\w+|(?:secondary|common)_startup_64\w*|el[01][th]_\d+_\w+)$/;

const sourceName = ({ function: name }: Frame): string =>
  WRAPPERS.reduce((text, [pattern, plain]) => text.replace(pattern, plain), name);

/** The file of the tree that a printed path names, whatever build folder precedes it. */
export function findPrintedFile(tree: KernelTree, printed: string | undefined): string | undefined {
  const parts = posix.normalize(printed ?? "").split("/");
  return parts.map((_, start) => parts.slice(start).join("/")).find((tail) => tree.files.has(tail));
}

export const isOutOfTree = ({ modules }: Crash, { module }: Frame): boolean =>
  modules.some(({ name, outOfTree }) => outOfTree && moduleName(name) === moduleName(module ?? ""));

export async function sightFrames(crash: Crash, sources: Sources): Promise<Sighting[]> {
  const { tree, reader, find, routesOf, sourceArchitecture } = sources;
  const frames = crash.stacks
    .flatMap(({ frames }, stack) => frames.map((frame) => ({ frame, stack })))
    .filter(({ frame }) => !isMachinery(frame) && !ENTRY_LABEL.test(frame.function) && !isOutOfTree(crash, frame));

  const printed = new Map<Frame, DefinitionSummary[]>();
  for (const { frame } of frames) {
    const path = findPrintedFile(tree, frame.file);
    const defined = path ? (await reader.inFile(path)).filter(({ name }) => name === sourceName(frame)) : [];
    const { line = 0 } = frame;
    const around = defined.filter(({ startLine, endLine }) => startLine <= line && line <= endLine);
    if (defined.length > 0) printed.set(frame, around.length > 0 ? around : defined);
  }
  const names = frames.flatMap(({ frame }) => (printed.has(frame) ? [] : sourceName(frame)));
  const found = await find([...new Set(names)].filter((name) => /^\w{1,200}$/.test(name)));

  const isForeign = (path: string): boolean =>
    /^(?:arch|tools|scripts|Documentation)\//.test(path) && !path.startsWith(`arch/${sourceArchitecture}/`);
  function definitionsOf(frame: Frame): DefinitionSummary[] {
    const named = printed.get(frame) ?? found.filter(({ name }) => name === sourceName(frame));
    const path = findPrintedFile(tree, frame.file);
    // A macro may have generated the function. Then only the printed file is known, which is enough.
    if (named.length > 0 || !path) return named;
    return [{ name: frame.function, kind: "function", path, startLine: 0, endLine: 0 }];
  }

  const sightings: Sighting[] = [];
  for (const { frame, stack } of frames) {
    const candidates: Candidate[] = [];
    for (const definition of definitionsOf(frame)) {
      const compiled = readPreprocessorCondition(definition.condition);
      if (isForeign(definition.path) || termsOf(compiled).includes(NEVER)) continue;
      const routes = (await routesOf(definition.path)).map((route) => ({ ...route, part: all(route.part, compiled) }));
      const inModule = routes.filter(({ module }) => module === moduleName(frame.module ?? module));
      // Skip a function of the same name that belongs to another module.
      if (inModule.length === 0 && routes.length > 0 && definition.path !== findPrintedFile(tree, frame.file)) continue;
      candidates.push({ ...definition, routes: inModule.length > 0 ? inModule : routes });
    }
    sightings.push({ frame, stack, candidates });
  }
  return sightings;
}
