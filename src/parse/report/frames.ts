import type { Frame } from "../../contract/crash.js";
import { ARM_CALLEE, DECIMAL_FRAME, FORMS, form, KERNEL_FRAME, NAMELESS_FORMS, PATH, SITES } from "./frame-forms.js";
import { functionName } from "./function-name.js";
import { withoutShownStrings } from "./headlines.js";

export interface ReadFrame extends Frame {
  /** The unwinder marked it as unreliable, as with `?`. */
  guess?: boolean;
  /** The left side of arm32's "callee from caller", which repeats the line before. */
  repeats?: boolean;
  /** From a register dump in the middle of a trace, so it may stand at any instruction. */
  interrupted?: boolean;
  /** Whether it is valgrind's "at" frame, which starts a stack. */
  opens?: boolean;
  /** The frame's number, in formats whose numbers may count down. */
  depth?: number;
  /** A sanitizer found no source file for it. */
  unplaced?: boolean;
  /** The line that stands for a signal's trampoline, such as gdb's "<signal handler called>". */
  marksSignal?: boolean;
}

/** A cheap test that every frame format passes. It runs on whole logs and every commit message, so it stays simple. */
export const FRAME_HINT =
  /\+ ?0x|0x[0-9A-Fa-f]+(?::| in) |#\d+ +[\w[\\]|\[<|\.[chS]:\d|Call [Tt]race| \((?:\w+=|\))|\w\+\d+[/}\]]| \+ \d+(?:\s*$| \()|\/0x|; \w+ <|\d: (?:in |<|\w+(?:::|\[)| *0x\w+ - )|\.rs:\d| at [0-9a-f]{16}|\d pc |@ +0x/;

const SOURCE_PLACE = form(String.raw`(?:^| |\()(?<file>${PATH})(?::(?<line>\d+)|:?\s*$)`, "g");
const BINARY = /(?:\((?:in )?| from )(?<module>[^\s()=]*[/.][^\s()=]*?|[\w-]+(?= ?\+))(?: ?\+ ?0x[0-9a-f]+)?(?:\)|$)/;
const FRAME_NUMBER =
  /(?:#\s?|^\s*)(\d{1,3}):? +(?:0x[0-9a-f]|\[ *[0-9a-f]{8}|[A-Za-z_][\w:.]* (?:\(|[\w./-]+:\d)|in |<signal|[\w.+-]+ +0x[0-9a-f]{8,16} \S+ \+ \d)/;
const WITHOUT_OFFSET = String.raw`(?![0-9a-f]{8})(?<name>[A-Za-z_][\w.]*\w)(?:\(\))?(?: \[(?<module>\w+)(?: \w+)?\])?`;
const NAME_ALONE = form(
  String.raw`^\s*(?:\[[0-9a-f]{8,16}\] ){0,2}(?<guess>\? )?${WITHOUT_OFFSET}(?: \(P\)|(?<unreliable> \(unreliable\)))?\s*$`,
);
const REGISTER_ALONE = form(
  String.raw`^\s*(?:[RE]IP: (?:\w{4}:)?|(?:EIP|PC|LR) is at |(?:e?pc|lr|ra) : |(?:NIP|LR) \[\w+\] )${WITHOUT_OFFSET}\s*$`,
);

type Groups = Record<string, string | undefined>;

/** `matchAll` would copy the pattern for each line, which costs more than the match. */
function matchEach(pattern: RegExp, text: string): Groups[] {
  const found: Groups[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) found.push(match.groups ?? {});
  return found;
}

/** The source location or the binary that follows a program's function and its arguments. */
function readRest(rest: string): Groups {
  const place = matchEach(SOURCE_PLACE, rest).at(-1);
  if (place?.line || (place && /\.(?:[chS]|cc|cpp)$/.test(place.file ?? ""))) return place;
  return BINARY.exec(rest)?.groups ?? {};
}

function toFrame(matched: Groups): ReadFrame {
  const groups = matched.rest ? { ...matched, ...readRest(matched.rest) } : matched;
  const symbol = groups.name ?? "";
  const frame: ReadFrame = { function: functionName(symbol) };
  const module = groups.module ?? groups.oldModule ?? groups.lateModule ?? groups.library;
  if (frame.function !== symbol) frame.symbol = symbol;
  if (groups.offset) frame.offset = Number.parseInt(groups.offset.slice(0, 12), 16);
  if (groups.decimalOffset) frame.offset = Number(groups.decimalOffset.slice(0, 12));
  if (groups.size) frame.size = Number.parseInt(groups.size.slice(0, 12), 16);
  if (module) frame.module = module;
  const file = groups.file ?? groups.ownFile;
  if (file) frame.file = file.replace(/^(?:\.\/)+/, "");
  if (groups.line) frame.line = Number(groups.line.slice(0, 9));
  if (groups.depth) frame.depth = Number(groups.depth);
  if (groups.rest?.includes("<null>")) frame.unplaced = true;
  if (groups.opens) frame.opens = true;
  if (groups.inlined) frame.inlined = true;
  if (groups.guess || groups.unreliable) frame.guess = true;
  return frame;
}

function readFirst(forms: RegExp[], text: string): ReadFrame | undefined {
  for (const pattern of forms) {
    const groups = pattern.exec(text)?.groups;
    if (groups) return toFrame(groups);
  }
  return undefined;
}

function readCaller(text: string): ReadFrame[] {
  // A string among a function's arguments may quote a kernel frame, so such strings are removed first.
  const printed = matchEach(text.includes("/0x") ? KERNEL_FRAME : DECIMAL_FRAME, withoutShownStrings(text));
  if (printed.length > 0) return printed.map(toFrame);
  const frame = readFirst(FORMS, text);
  return frame ? [frame] : [];
}

/** The frames on one line, innermost first. */
export function readFrames(text: string): ReadFrame[] {
  if (!FRAME_HINT.test(text)) return [];
  const callee = text.includes(" from ") && !/0x[0-9a-f]+ in |\(\) from/.test(text) ? ARM_CALLEE.exec(text) : null;
  const callers = callee ? readCaller(text.slice(callee.index + callee[0].length)) : [];
  if (callee && callers.length > 0) return [{ ...toFrame(callee.groups ?? {}), repeats: true }, ...callers];
  return readCaller(text);
}

/** The frame that a headline names. */
export function readSite(text: string): ReadFrame[] {
  const site = readFirst(SITES, text);
  return site ? [site] : readFrames(text).slice(0, 1);
}

/** Reads a frame that names only its binary. Its `function` is empty. */
export function readNameless(text: string): ReadFrame | undefined {
  return /0x|\? /.test(text) && !text.includes("/0x") ? readFirst(NAMELESS_FORMS, text) : undefined;
}

/** Reads a line that is only a name, as in a trace trimmed by hand. Use it only where a frame is expected. */
export function readNameAlone(text: string): ReadFrame | undefined {
  const groups = NAME_ALONE.exec(text)?.groups;
  return groups && toFrame(groups);
}

/** A line of a register dump whose offset was trimmed away. */
export function readRegisterAlone(text: string): ReadFrame[] | undefined {
  const groups = REGISTER_ALONE.exec(text)?.groups;
  return groups && [toFrame(groups)];
}

/** The number that a debugger or sanitizer gave the frame, even if it has no name. */
export function frameNumber(text: string): number | undefined {
  const digits = FRAME_NUMBER.exec(text)?.[1];
  return digits === undefined || text.includes("at: ") ? undefined : Number(digits);
}
