import type { CrashKind, Frame, Stack, StackRole } from "../../contract/crash.js";
import type { Draft, DraftStack } from "./drafts.js";
import type { ReadFrame } from "./frames.js";
import { firstOwnFrame, isMachinery } from "./machinery.js";

const MOST_STACKS = 40;
const MOST_FRAMES = 256;
const STALLS: CrashKind[] = ["soft-lockup", "hard-lockup", "rcu-stall", "panic", "unknown"];
/** What records a stack for later, as opposed to a task that was merely caught in the allocator. */
const RECORDER = /^(?:\w*kasan_\w+|save_stack\w*|__interceptor_\w+|[mc]alloc|realloc|free)$/;

const plain = ({ guess: _guess, repeats: _repeats, ...frame }: ReadFrame): Frame => frame;

/** Puts the running function on top of the trace, once. Returns how many frames lie above it. */
function addCounter(trace: ReadFrame[], counter: ReadFrame[], link: ReadFrame | undefined): number {
  const [top] = counter;
  const running = counter.at(-1);
  if (!top || !running) {
    // A call through a bad pointer leaves only the caller.
    if (link && trace[0]?.function !== link.function) trace.unshift(link);
    return 0;
  }
  const found = trace.findIndex((frame) => frame.function === top.function);
  const sameCall = top.offset === undefined || trace[found]?.offset === top.offset;
  if (found >= 0 && (sameCall || trace.slice(0, found).every(isMachinery))) {
    trace[found] = { ...trace[found], ...top };
    return found;
  }
  if (trace[0]?.function === running.function) trace.shift();
  // A leaf function's caller is in the link register, and may be nowhere else.
  const known = [running, ...trace.slice(0, 2)].some((frame) => frame.function === link?.function);
  trace.unshift(...counter, ...(link && !known ? [link] : []));
  return 0;
}

function finish(draft: DraftStack, role: StackRole, site: ReadFrame[], kind: CrashKind): Stack {
  const printed = draft.frames.filter(
    (frame, index) => !frame.repeats || frame.function !== draft.frames[index - 1]?.function,
  );
  const sure = printed.filter(({ guess }) => !guess);
  // Without frame pointers an old kernel marks every frame as a guess, and those are all there is.
  const trace = sure.every(isMachinery) && printed.length > sure.length + 2 ? [...printed] : sure;
  const guesses = printed.filter((frame) => !trace.includes(frame));
  const counter = draft.counter.length > 0 ? draft.counter : site;
  const above = addCounter(trace, counter, draft.link);
  const running = trace[above];
  const isKnown = counter.length > 0 && running && !isMachinery(running);
  const first = isKnown ? above : above + firstOwnFrame(trace.slice(above), STALLS.includes(kind));
  return {
    role,
    heading: draft.heading,
    frames: trace.slice(first, first + MOST_FRAMES).map(plain),
    machinery: trace.slice(0, first).slice(-MOST_FRAMES).map(plain),
    guesses: guesses.slice(0, MOST_FRAMES).map(plain),
  };
}

/** A stack whose heading was trimmed away still shows, by the allocator on its top, what it is. */
function roleByTop({ frames }: DraftStack): StackRole {
  const top = frames.slice(0, firstOwnFrame(frames, false)).map((frame) => frame.function);
  const recorded = top.some((name) => RECORDER.test(name)) || frames[0]?.file?.startsWith("vg_replace_malloc");
  if (!recorded) return "other";
  if (top.some((name) => /free|delete/.test(name))) return "freed";
  return top.some((name) => /alloc|memalign|strn?dup/.test(name)) ? "allocated" : "other";
}

/** The stack on which the crash happened. */
function chooseMain(stacks: DraftStack[], kind: CrashKind): DraftStack | undefined {
  const first = stacks.find(({ role }) => role === "trace");
  // KCSAN prints both racers alike.
  if (kind === "data-race" && stacks[0]?.role === "racer") return stacks[0];
  // gdb prints the top frame on stopping, and again when asked for the trace.
  const next = first && stacks[stacks.indexOf(first) + 1];
  const topOnly = first?.frames.length === 1 && first.counter.length === 0;
  if (topOnly) {
    const whole = stacks.find((other) => other !== first && other.frames[0]?.function === first.frames[0]?.function);
    if (whole?.role === "trace") return whole;
    if (next?.role === "trace" && next.frames.length > 1) return next;
  }
  return first ?? stacks.find(({ role }) => role === "echo") ?? stacks.find(({ role }) => role === "other-lock");
}

/** The stacks of a crash with their roles, the access stack first. */
export function finishStacks(draft: Draft, kind: CrashKind): Stack[] {
  const filled = draft.stacks.filter(({ frames, counter }) => frames.length + counter.length > 0).slice(0, 500);
  const main = chooseMain(filled, kind);
  const access = finish(main ?? { role: "trace", heading: "", frames: [], counter: [] }, "access", draft.site, kind);
  const stacks = access.frames.length + access.machinery.length > 0 ? [access] : [];

  const keyOf = ({ frames }: Stack): string => frames.map((frame) => frame.function).join(" ");
  const seen = new Set([keyOf(access), access.frames[0]?.function, ""]);
  for (const other of filled) {
    if (other === main || other.role === "echo") continue;
    const stack = finish(other, other.role === "trace" ? roleByTop(other) : other.role, [], kind);
    const mayRepeat = stack.role === "other" || (stack.role === "other-lock" && other.frames.length === 1);
    if (!mayRepeat || !seen.has(keyOf(stack))) stacks.push(stack);
    seen.add(keyOf(stack));
  }
  return stacks.slice(0, MOST_STACKS);
}
