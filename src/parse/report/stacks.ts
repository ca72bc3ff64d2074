import type { CrashKind, Frame, Stack, StackRole } from "../../contract/crash.js";
import { CALL_EFFECTS } from "../source/call-effects.js";
import type { Draft, DraftStack } from "./draft.js";
import type { ReadFrame } from "./frames.js";
import { firstOwnFrame, handlesDeath, isMachinery, isProgramStart, isReporting, isWatchdog } from "./machinery.js";
import { countHandler } from "./signal-handlers.js";

const MOST_STACKS = 40;
const MOST_FRAMES = 256;
const STALLS: CrashKind[] = ["soft-lockup", "hard-lockup", "rcu-stall", "panic", "unknown"];
/**
 * Frames that show a stack was saved at an allocation or free, unlike that of a task merely caught in the allocator.
 */
const RECORDER = /^(?:\w*kasan_\w+|save_stack\w*|__interceptor_\w+|[mc]alloc|realloc|free)$/;

/** Assembly labels that really are return addresses, even at offset 0. */
const RETURN_LABEL =
  /^_*(?:ret_|syscall_|sysc_|sysenter_|system_call|io_return|ext_no_vtime)|_(?:return|leave_kernel)$/;

/** A stack of named frames, innermost first. */
interface NamedStack extends DraftStack {
  /** The frames of a signal's handler, which lay above `frames`. */
  handler: ReadFrame[];
  /** Whether some of the program's frames had no names, as in a stripped binary. */
  isStripped: boolean;
}

const plain = ({
  guess: _g,
  repeats: _r,
  interrupted: _i,
  opens: _o,
  depth: _d,
  unplaced: _u,
  ...frame
}: ReadFrame): Frame => frame;

/** Whether the top frame is in a statically linked sanitizer runtime: it has no source line, and its caller has one. */
const isInterceptor = ([top, caller]: ReadFrame[]): boolean =>
  top?.unplaced === true && !top.module?.includes(".so") && caller?.line !== undefined;

/** How many frames on top print the report. A lock or an allocator among them was called by the printer. */
function countReporting(trace: ReadFrame[]): number {
  return (
    trace.slice(0, firstOwnFrame(trace, false)).findLastIndex((frame) => isReporting(frame) || !isMachinery(frame)) + 1
  );
}

/** Puts the running function on top of the trace, once. Returns how many frames lie above it. */
function addCounter(trace: ReadFrame[], counter: ReadFrame[], link: ReadFrame | undefined): number {
  const [top] = counter;
  const running = counter.at(-1);
  if (!top || !running) {
    // After a call through a bad pointer the PC has no symbol, so the caller in the link register goes on top.
    if (link && trace[0]?.function !== link.function) trace.unshift(link);
    return 0;
  }
  const found = trace.findIndex((frame) => frame.function === top.function);
  const sameCall = top.offset === undefined || trace[found]?.offset === top.offset;
  // A leaf function's caller is in the link register, and may be nowhere else.
  const callerUnless = (below: ReadFrame[]): ReadFrame[] =>
    link && ![running, ...below].some((frame) => frame.function === link.function) ? [link] : [];
  if (found >= 0 && (sameCall || trace.slice(0, found).every(isMachinery))) {
    const caller = isMachinery(running) && counter.length === 1 ? callerUnless(trace.slice(found)) : [];
    trace.splice(found, 1, { ...trace[found], ...top }, ...caller);
    return found;
  }
  // The running function goes below the frames that printed the report, since it called them.
  const above = isMachinery(running) ? 0 : countReporting(trace);
  if (trace[above]?.function === running.function) trace.splice(above, 1);
  trace.splice(above, 0, ...counter, ...callerUnless(trace.slice(above, above + 2)));
  return above;
}

/** Keeps each call once. arm32 prints a function as a caller, perhaps truncated, and again as a callee. */
function dropRepeats(frames: ReadFrame[]): ReadFrame[] {
  const isCut = (frame: ReadFrame, next: ReadFrame | undefined): boolean =>
    !frame.repeats &&
    !!next?.repeats &&
    next.function !== frame.function &&
    next.function.startsWith(frame.function) &&
    frame.size === undefined &&
    next.size !== undefined;
  const whole = frames.filter((frame, index) => !isCut(frame, frames[index + 1]));
  return whole.filter((frame, index) => !frame.repeats || frame.function !== whole[index - 1]?.function);
}

/** The frames innermost first, reversed if their numbers count down. */
function inOrder(frames: ReadFrame[]): ReadFrame[] {
  const countsDown = frames.every(({ depth }, index) => depth && depth < (frames[index - 1]?.depth ?? Infinity));
  return countsDown ? frames.toReversed() : frames;
}

function keepNamed(stack: DraftStack): NamedStack {
  const all = inOrder(stack.frames);
  const count = countHandler(all);
  const isNamed = (frame: ReadFrame): boolean => frame.function !== "";
  const below = all.slice(count);
  const isStripped = below.some((frame) => !isNamed(frame) && !frame.marksSignal && !isMachinery(frame));
  return { ...stack, handler: all.slice(0, count).filter(isNamed), frames: below.filter(isNamed), isStripped };
}

/** Drops unreliable frames. `taker`, which lockdep says took a lock, is kept even if the unwinder marked it `?`. */
function believe(printed: ReadFrame[], hasCounter: boolean, taker: ReadFrame | undefined): ReadFrame[] {
  // No call returns to a function's first byte: an unwinder that scans the stack has found a pointer to it.
  const hasOffsets = printed.some(({ offset }) => offset);
  const isPointer = (frame: ReadFrame, index: number): boolean =>
    hasOffsets &&
    frame.offset === 0 &&
    (index > 0 || hasCounter) &&
    !frame.repeats &&
    !frame.interrupted &&
    !RETURN_LABEL.test(frame.function);
  const sure = printed.filter((frame, index) => !frame.guess && !isPointer(frame, index));
  // Without frame pointers an old kernel marks every frame with `?`, and then those frames are kept.
  const needed = sure.length > 0 || hasCounter ? 3 : 1;
  if (sure.every(isMachinery) && printed.length >= sure.length + needed)
    return printed.filter((frame, index) => !isPointer(frame, index));
  if (!taker || sure.some((frame) => frame.function === taker.function)) return sure;
  const doubted = printed
    .slice(printed.findIndex((frame) => frame.function === "lock_acquire"))
    .find((frame) => frame.function === taker.function && frame.offset === taker.offset);
  const believed = new Set([...sure, doubted]);
  return printed.filter((frame) => believed.has(frame));
}

function finish(draft: NamedStack, role: StackRole, kind: CrashKind, site: ReadFrame[] = [], taker?: ReadFrame): Stack {
  const printed = dropRepeats(draft.frames);
  const trace = believe(printed, draft.counter.length > 0, taker);
  const believed = new Set(trace);
  const guesses = printed.filter((frame) => !believed.has(frame));
  const counter = draft.counter.length > 0 ? draft.counter : site;
  const counted = addCounter(trace, counter, draft.link);
  const running = trace[counted];
  const isKnown = counter.length > 0 && running && !isMachinery(running);
  const above = Math.max(counted, Number(!isKnown && isInterceptor(trace)));
  const own = isKnown ? above : above + firstOwnFrame(trace.slice(above), STALLS.includes(kind));
  // In a stripped program, the names that are left say nothing of where it crashed.
  const isLost = draft.isStripped && trace.slice(own).every((frame) => isMachinery(frame) || isProgramStart(frame));
  const first = isLost ? trace.length : own;
  return {
    role,
    heading: draft.heading,
    frames: trace.slice(first, first + MOST_FRAMES).map(plain),
    machinery: [...draft.handler, ...trace.slice(0, first)].slice(-MOST_FRAMES).map(plain),
    guesses: guesses.slice(0, MOST_FRAMES).map(plain),
  };
}

/** The role of a stack whose heading was trimmed away, judged by the allocator frames on top or the kind of crash. */
function guessRole({ frames, heading }: DraftStack, kind: CrashKind, isLockdep: boolean): StackRole {
  if (heading === "" && kind === "uninit-value") return "origin";
  if (heading === "" && isLockdep) return "other-lock";
  // Only for a variable on the stack does valgrind print a single frame.
  if (heading === "" && frames.length === 1 && frames[0]?.opens) return "origin";
  const top = frames.slice(0, firstOwnFrame(frames, false)).map((frame) => frame.function);
  const recorded = top.some((name) => RECORDER.test(name)) || frames[0]?.file?.startsWith("vg_replace_malloc");
  if (!recorded) return "other";
  if (top.some((name) => CALL_EFFECTS.frees.test(name) || name.includes("delete"))) return "freed";
  return top.some((name) => /alloc|memalign|strn?dup/.test(name)) ? "allocated" : "other";
}

/**
 * The running task's stack in a lockdep report, which comes last. If it was trimmed away, `taker`, the first lock's
 * "at:" line, still says where the task was.
 */
function chooseLockTaker(stacks: NamedStack[], taker: NamedStack): NamedStack {
  const holdsTaker = ({ role, frames }: NamedStack): boolean =>
    role === "trace" && frames.some((frame) => frame.function === taker.frames[0]?.function);
  return (
    stacks.find(({ role, heading }) => role === "trace" && heading !== "") ??
    stacks.find(({ role }) => role === "echo") ??
    stacks.findLast(holdsTaker) ??
    taker
  );
}

/**
 * The thread that crashed: one that aborts or is in a fatal signal's handler, or else thread 1, which gdb lists last
 * and which in a core file is the one that died.
 */
function chooseThread(stacks: NamedStack[]): NamedStack | undefined {
  const dies = ({ frames, handler }: NamedStack): boolean =>
    handler.length > 0 || handlesDeath(frames.slice(0, firstOwnFrame(frames, false)));
  return stacks.find(dies) ?? stacks.find(({ heading }) => heading.startsWith("Thread 1 ("));
}

/** The stack on which the crash happened. */
function chooseMain(stacks: NamedStack[], kind: CrashKind): NamedStack | undefined {
  // KCSAN prints both racing accesses alike, so the first is taken.
  if (kind === "data-race" && stacks[0]?.role === "racer") return stacks[0];
  const crashed = stacks.find(({ heading }) => /Thread \d+ Crashed/.test(heading));
  if (crashed) return crashed;
  const first =
    stacks.find(({ heading }) => heading.includes("stack backtrace")) ?? stacks.find(({ role }) => role === "trace");
  if (first?.heading.startsWith("Thread ")) return chooseThread(stacks) ?? first;
  // gdb prints the top frame when it stops, and again in the backtrace. The full backtrace is preferred.
  const next = first && stacks[stacks.indexOf(first) + 1];
  const topOnly = first?.frames.length === 1 && first.counter.length === 0;
  if (topOnly) {
    const whole = stacks.find((other) => other !== first && other.frames[0]?.function === first.frames[0]?.function);
    if (whole?.role === "trace") return whole;
    if (next?.role === "trace" && next.frames.length > 1) return next;
  }
  return first ?? stacks.find(({ role }) => role === "echo") ?? stacks.find(({ role }) => role === "other-lock");
}

const keyOf = ({ frames }: Stack): string => frames.map((frame) => frame.function).join(" ");
const isTop = (part: Stack, whole: Stack): boolean => `${keyOf(whole)} `.startsWith(`${keyOf(part)} `);

/** The stacks of a crash with their roles, the access stack first. */
export function finishStacks(draft: Draft, kind: CrashKind): Stack[] {
  const filled = draft.stacks
    .filter(({ frames, counter }) => frames.length + counter.length > 0)
    .slice(0, 500)
    .map(keepNamed);
  const taker = kind === "deadlock" && /\}, ?at:/.test(filled[0]?.heading ?? "") ? filled[0] : undefined;
  const main = taker ? chooseLockTaker(filled, taker) : chooseMain(filled, kind);
  const empty = keepNamed({ role: "trace", heading: "", frames: [], counter: [] });
  const access = finish(main ?? empty, "access", kind, draft.site, taker?.frames[0]);
  const stacks = access.frames.length + access.machinery.length > 0 ? [access] : [];

  const seen = new Set([keyOf(access), access.frames[0]?.function, ""]);
  const isSlabObject = draft.lines.some(({ text }) => /belongs to the cache|(?:Allocated|Freed) by task/.test(text));
  for (const other of filled) {
    if (other === main || other.role === "echo" || (isSlabObject && other.rule?.ofPage)) continue;
    const stack = finish(
      other,
      other.role === "trace" ? guessRole(other, kind, taker !== undefined) : other.role,
      kind,
    );
    if (kind === "hung-task" && stack.frames.slice(0, 1).some(isWatchdog)) continue;
    const isPlace = stack.role === "other-lock" && (other.rule?.single || other.frames.length === 1);
    const repeats = isPlace
      ? isTop(stack, access) || seen.has(keyOf(stack))
      : stack.role === "other" && seen.has(keyOf(stack));
    if (!repeats && stack.frames.length + stack.machinery.length > 0) stacks.push(stack);
    seen.add(keyOf(stack));
  }
  return stacks.slice(0, MOST_STACKS);
}
