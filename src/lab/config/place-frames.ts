import { posix } from "node:path";
import type { Crash } from "../../contract/crash.js";
import { builtLevel, conditionOf, moduleName, type Route } from "../../parse/kbuild/build-routes.js";
import { type Condition, NO, type Values, YES } from "../../parse/kbuild/condition.js";
import { listNames } from "./review.js";
import { type Candidate, isOutOfTree, type Sighting } from "./sight-frames.js";

/** A function in the report, its file, and the Kbuild routes by which it can be compiled. */
export interface Place {
  function: string;
  path: string;
  /** The module that the report shows it in. */
  module: string | undefined;
  routes: Route[];
}

/** The base config's values, and a test of whether more options could satisfy a condition on top of it. */
export interface Ground {
  values: Values;
  canHold(condition: Condition): boolean;
}

/** A conditional definition this short is taken to be the `#else` stub of a disabled feature. */
const STUB_LINES = 4;

const subsystemOf = (path: string): string => posix.dirname(path).split("/", 2).join("/");

/** Picks the definition that a frame most likely ran. `rivals` are other files that fit equally well. */
function placeFrame(
  { frame, stack, candidates }: Sighting,
  sightings: Sighting[],
  { values, canHold }: Ground,
): { place: Place; rivals: string[] } | undefined {
  const inStack = sightings.filter((other) => other.stack === stack);
  const position = inStack.findIndex((other) => other.frame === frame);
  const certainPaths = (others: Sighting[]): string[] =>
    others
      .map((other) => [...new Set(other.candidates.map(({ path }) => path))])
      .flatMap((paths) => (paths.length === 1 ? paths : []));
  const neighbours = certainPaths(inStack);
  const adjacent = certainPaths(inStack.slice(Math.max(position - 1, 0), position + 2));
  const isBuilt = ({ routes }: Candidate): boolean => routes.some((route) => builtLevel(route, values, YES) !== NO);
  const isStub = ({ condition, startLine, endLine }: Candidate): boolean =>
    condition !== undefined && endLine - startLine < STUB_LINES;
  const preferences: ((candidate: Candidate) => boolean)[] = [
    ({ routes }) => routes.length > 0,
    ({ routes }) => routes.some((route) => canHold(conditionOf(route))),
    (candidate) => !isStub(candidate),
    ({ linkage, path }) => linkage === "static" && adjacent.includes(path),
    ({ linkage, path }) => linkage === "static" && neighbours.includes(path),
    ({ linkage }) => linkage !== "weak",
    (candidate) => isBuilt(candidate) && candidate.linkage !== "static",
    ({ path }) => neighbours.includes(path),
    ({ path }) => neighbours.some((neighbour) => posix.dirname(neighbour) === posix.dirname(path)),
    isBuilt,
    ({ path }) => neighbours.some((neighbour) => subsystemOf(neighbour) === subsystemOf(path)),
    ({ linkage }) => linkage !== "static",
  ];
  const best = preferences.reduce(
    (left, prefers) => (left.length > 1 && left.some(prefers) ? left.filter(prefers) : left),
    candidates,
  );
  const [path, ...rivals] = [...new Set(best.map((candidate) => candidate.path))].sort();
  if (!path) return undefined;
  const routes = best.flatMap((candidate) => (candidate.path === path ? candidate.routes : []));
  return {
    place: { function: frame.function, path, module: frame.module && moduleName(frame.module), routes },
    rivals,
  };
}

/** Where each function of the crash is, and notes on those that were not found or were guessed. */
export function placeCrash(
  crash: Crash,
  sightings: Sighting[],
  ground: Ground,
  findModule: (name: string) => Pick<Place, "path" | "routes"> | undefined,
): { places: Place[]; notes: string[] } {
  const places: Place[] = [];
  const missing: string[] = [];
  const notes = new Set<string>();
  for (const sighting of sightings) {
    const { function: name, module } = sighting.frame;
    const { place, rivals = [] } = placeFrame(sighting, sightings, ground) ?? {};
    if (place) places.push(place);
    else missing.push(module ? `${name} [${module}]` : name);
    if (rivals.length > 0) notes.add(`${name} was taken from ${place?.path}, and is also in ${listNames(rivals)}.`);
  }
  // A module is built even if none of its functions was found.
  for (const module of new Set(sightings.flatMap(({ frame }) => (frame.module ? moduleName(frame.module) : [])))) {
    const found = !places.some((place) => place.module === module) && findModule(module);
    if (found) places.push({ ...found, function: `[${module}]`, module });
  }
  if (missing.length > 0) notes.add(`Not found in this revision, and so perhaps not built: ${listNames(missing)}.`);
  const frames = crash.stacks.flatMap((stack) => stack.frames);
  const foreign = frames.flatMap((frame) => (isOutOfTree(crash, frame) && frame.module) || []);
  if (foreign.length > 0) notes.add(`Built outside the tree, so no option builds: ${listNames(foreign)}.`);
  if (frames.length === 0) notes.add("The report has no stack, so no option was chosen for its code.");
  return { places, notes: [...notes] };
}
