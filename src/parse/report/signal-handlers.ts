import type { ReadFrame } from "./frames.js";
import { failsCheck, handlesDeath, isMachinery, isProgramStart } from "./machinery.js";

/** The trampoline that a signal handler returns to. If it has no symbol, it appears as the exported one before it. */
const TRAMPOLINE =
  /^(?:__restore(?:_rt)?|_sigtramp|__kernel_(?:rt_)?sigreturn|__kernel_sigtramp\w*|__vdso_rt_sigreturn|__default_(?:rt_)?sa_restorer\w*|killpg|funlockfile|_*sigaction)$/;
const C_LIBRARY = /(?:^|\/)(?:lib(?:c|pthread)[.-]|ld-musl|linux-(?:vdso|gate)|\[vdso)[^/]*$/;
/** The other ways in which the C library calls a program. */
const CALLS_BACK = /sort|search|twalk|ftw|scandir|exit|once|iterate_phdr|dl_?(?:open|close|catch)|fork|cxa_finalize/;

const inLibrary = ({ module }: ReadFrame): boolean => C_LIBRARY.test(module ?? "");
const isOwn = (frame: ReadFrame): boolean => !isMachinery(frame) && !isProgramStart(frame) && !frame.marksSignal;

/**
 * Whether an unnamed libc frame is a signal trampoline: it called into the program, and not as `qsort` or such would.
 */
function isNamelessTrampoline(frames: ReadFrame[], index: number): boolean {
  const [above, frame] = [frames[index - 1], frames[index]];
  if (!above || frame?.function !== "" || !inLibrary(frame) || inLibrary(above)) return false;
  const below = frames.slice(index + 1, index + 12);
  const end = below.findIndex((other) => !inLibrary(other));
  return !below.slice(0, end).some((other) => CALLS_BACK.test(other.function) || isProgramStart(other));
}

/**
 * How many top frames belong to a handler that reports a fatal signal, trampoline included. A trace that the program
 * printed itself always starts in such a handler. In a debugger's trace, a handler that does not abort is where the
 * crash happened, and so is not counted.
 */
export function countHandler(frames: ReadFrame[]): number {
  const isMarked = (frame: ReadFrame): boolean => frame.marksSignal === true || TRAMPOLINE.test(frame.function);
  const found = frames.findIndex((frame, index) => isMarked(frame) || isNamelessTrampoline(frames, index));
  const trampoline = frames[found];
  if (!trampoline || !frames.slice(found + 1).some(isOwn)) return 0;
  const handler = frames.slice(0, found);
  if (!isMarked(trampoline) && handler.some(failsCheck)) return 0;
  // Offsets show that the program printed the trace, since debuggers and sanitizers give none. On macOS both kinds look
  // alike, so its traces count as the program's.
  const isOwnPrint = frames.some(({ offset }) => offset !== undefined) || trampoline.function === "_sigtramp";
  return isOwnPrint || found === 0 || handlesDeath(handler) ? found + 1 : 0;
}
