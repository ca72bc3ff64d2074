import { readFrameNames } from "./frames.js";

/** One of these is in every form of frame: `+0x1c`, `#0 `, valgrind's `by 0x`, `[<c01`, `.c:12`. */
const FRAME_HINT = /\+0x|#\d+ |(?:at|by) 0x|\[<|\.[ch]:\d/;
const MOST_FRAMES = 200;

/** The functions of the stack traces that a commit message quotes, each once, in order. Empty for most messages. */
export function quotedFrames(message: string): string[] {
  if (!FRAME_HINT.test(message)) return [];
  const names = new Set(message.split("\n").flatMap(readFrameNames));
  return [...names].slice(0, MOST_FRAMES);
}
