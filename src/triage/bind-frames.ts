import { posix } from "node:path";
import type { Crash, Frame, Stack } from "../contract/crash.js";
import { isReporting } from "../parse/report/machinery.js";
import { isForeignModule } from "./foreign-modules.js";
import { holds, lengthOf, nearness, type Outlines, type Routine } from "./outlines.js";

/** A frame, and the function of the tree that it ran. */
export interface BoundFrame {
  frame: Frame;
  routine: Routine;
  stack: Stack;
  part: "frames" | "machinery" | "guesses";
  /**
   * How many other functions of the tree are above it, not counting `machinery` (reporting, lock and allocator frames).
   */
  depth: number;
  /** Its index in `stack.frames`, which includes frames that are not in the tree. */
  index: number;
  /** The neighbouring frames, bound or not. */
  inner: Frame | undefined;
  outer: Frame | undefined;
  /** The source line in the function. Unless `exact`, it is estimated from the function's calls or the offset. */
  line: number | undefined;
  exact: boolean;
}

export interface Binding {
  bound: BoundFrame[];
  missing: { function: string; reason: string }[];
  /** How many frames have a printed line outside their function in this revision, and how many inside. */
  linesOff: number;
  linesRight: number;
}

const MOST_FRAMES = 40;
/** The prefixes of system call wrappers, as in `__x64_sys_read`. The index has the function as `sys_read`. */
const WRAPPER = /^(?:__(?:x64|ia32|arm64|riscv|s390x?|do|se)_|(?=Sy[Ss]_|SYSC_))(?:(compat_)?(?:sys|SyS|SYSC)_)/;
const ARCHITECTURE_FOLDERS = {
  x86: /^(?:x86|i386)/,
  arm64: /^arm64$/,
  arm: /^arm$/,
  riscv: /^riscv$/,
  powerpc: /^p(?:owerpc|pc)/,
  mips: /^mips$/,
  s390: /^s390$/,
  loongarch: /^loongarch$/,
  sparc: /^sparc/,
};
const SIDE_FOLDER = /(?:^|\/)(?:tools|tests?|samples|examples|Documentation|scripts|staging)\//;

/** The file of the tree that a printed path names, whatever build folder precedes it. */
export function findPrintedFile(outlines: Outlines, printed: string, near: string[]): string | undefined {
  const parts = posix.normalize(printed).split("/");
  const tails = parts.map((_, start) => parts.slice(start).join("/")).filter((tail) => !/^(?:\.\.)?\//.test(tail));
  const beside = near.flatMap((path) => tails.slice(-2).map((tail) => posix.join(posix.dirname(path), tail)));
  return [...tails, ...beside].find((path) => outlines.code.file(path));
}

const architectureOf = (path: string): string | undefined => /(?:^|\/)arch\/([^/]+)/.exec(path)?.[1];

function namesOf({ function: name }: Frame): string[] {
  const call = name.replace(WRAPPER, "$1sys_");
  return call === name ? [name] : [call, name];
}

/** Of the functions with a frame's name, the one that its file, module, architecture and neighbours point to. */
function choose(
  outlines: Outlines,
  crash: Crash,
  frame: Frame,
  neighbours: Frame[],
  anchors: string[],
): Routine | undefined {
  const name = namesOf(frame).find((candidate) => outlines.homesOf(candidate).length > 0);
  if (!name) return undefined;
  const beside = neighbours.flatMap((other) => outlines.homesOf(other.function));
  const implied = anchors.map(architectureOf).find(Boolean);
  const tail = (path: string): string => path.split("/").reverse().join("/");
  const merit = (path: string): number => {
    const architecture = architectureOf(path);
    const fits =
      !architecture ||
      (crash.architecture || !implied
        ? ARCHITECTURE_FOLDERS[crash.architecture ?? "x86"].test(architecture)
        : architecture === implied);
    const module = frame.module?.replaceAll("_", "-");
    return (
      (frame.file ? 20 * nearness(tail(frame.file), tail(path)) : 0) +
      (module && path.replaceAll("_", "-").includes(module) ? 6 : 0) +
      (beside.includes(path) ? 5 : 0) +
      Math.max(0, ...anchors.map((anchor) => nearness(anchor, path))) -
      (fits ? 0 : 12) -
      (SIDE_FOLDER.test(path) ? 3 : 0) -
      (path.endsWith(".h") ? 1.5 : 0)
    );
  };
  const ranked = outlines.homesOf(name).map((path) => ({ path, merit: merit(path) }));
  const [best] = ranked.sort((one, other) => other.merit - one.merit);
  if (!best) return undefined;
  // A match in another file is accepted, as the function may have moved, but not for a common name like `main`.
  const isElsewhere = frame.file?.endsWith(".c") && posix.basename(frame.file) !== posix.basename(best.path);
  return isElsewhere && ranked.length > 2 ? undefined : outlines.routine(best.path, name, frame.line);
}

/** Whether the frame is really a global variable, which KASAN prints just like a frame. */
function isVariable({ code }: Outlines, frame: Frame): boolean {
  const [first] = code.definitions(frame.function);
  return first?.kind === "variable";
}

function findLine(frame: Frame, routine: Routine, inner: Frame | undefined): number | undefined {
  const byOffset = frame.size
    ? routine.startLine + Math.min(1, (frame.offset ?? 0) / frame.size) * (lengthOf(routine) - 1)
    : undefined;
  const calls = routine.references.filter(({ name, kind }) => kind === "call" && name === inner?.function);
  const distance = (line: number): number => Math.abs(line - (byOffset ?? routine.startLine));
  const [call] = calls.map(({ line }) => line).sort((one, other) => distance(one) - distance(other));
  return call ?? (byOffset && Math.round(byOffset));
}

/** Finds each frame's function in the tree. */
export function bindFrames(outlines: Outlines, crash: Crash): Binding {
  const binding: Binding = { bound: [], missing: [], linesOff: 0, linesRight: 0 };
  const own = crash.stacks.flatMap(({ frames }) => frames.slice(0, 8));
  const anchors = own.flatMap(({ function: name }) =>
    outlines.homesOf(name).length === 1 ? outlines.homesOf(name) : [],
  );
  const foreign = new Map<string, boolean>();

  for (const stack of crash.stacks) {
    const chain = [...stack.machinery, ...stack.frames.slice(0, MOST_FRAMES)];
    const above = new Set<Routine>();
    for (const [at, frame] of [...chain, ...stack.guesses.slice(0, MOST_FRAMES)].entries()) {
      const part = at < stack.machinery.length ? "machinery" : at < chain.length ? "frames" : "guesses";
      if (part !== "frames" && isReporting(frame)) continue;
      const [inner, outer] = part === "guesses" ? [] : [chain[at - 1], chain[at + 1]];
      const routine = choose(outlines, crash, frame, [inner ?? [], outer ?? []].flat(), anchors);
      const isForeign = isForeignModule(outlines, crash, frame, routine, foreign);
      if (!routine || isForeign) {
        const reason = isForeign ? `module ${frame.module} is not built from this tree` : "no such function";
        const isNew = !binding.missing.some((other) => other.function === frame.function);
        if (part === "frames" && isNew && (isForeign || !isVariable(outlines, frame)))
          binding.missing.push({ function: frame.function, reason });
        continue;
      }
      const sameFile = frame.line !== undefined && posix.basename(frame.file ?? "") === posix.basename(routine.path);
      const exact = sameFile && holds(routine, frame.line ?? 0);
      if (sameFile) binding[exact ? "linesRight" : "linesOff"]++;
      const line = exact ? frame.line : findLine(frame, routine, inner);
      const depth = above.size - Number(above.has(routine));
      binding.bound.push({
        frame,
        routine,
        stack,
        part,
        depth,
        index: at - stack.machinery.length,
        inner,
        outer,
        line,
        exact,
      });
      if (part === "frames") above.add(routine);
    }
  }
  return binding;
}
