import type { Frame } from "../../contract/crash.js";

export interface ReadFrame extends Frame {
  /** The unwinder was not sure of it. */
  guess?: boolean;
  /** The left side of arm32's "callee from caller", which repeats the line before. */
  repeats?: boolean;
  /** valgrind's "at", which starts a stack. */
  opens?: boolean;
  /** Its number, from a printer that may count down. */
  depth?: number;
}

/** Every form of frame holds one of these. It is tested on whole logs and every commit message, so it stays simple. */
export const FRAME_HINT =
  /\+ ?0x|0x[0-9A-Fa-f]+(?::| in) |#\d+ +[\w[\\]|\[<|\.[chS]:\d|Call [Tt]race| \((?:\w+=|\))|\w\+\d+[/}\]]| \+ \d+\s*$|; \w+ <|\d: in | at [0-9a-f]{16}|\d pc /;

const START = String.raw`(?<![\w.$/-])`;
const NAME = String.raw`(?<name>[A-Za-z_][\w.$]*)`;
const SCOPED_NAME = String.raw`(?<name>(?:\(anonymous namespace\)::)?[A-Za-z_][\w.$:~@]*(?:<[^()]{0,200}>[\w:~]*)?)`;
const PATH = String.raw`[\w./+@~-]+\.[A-Za-z]\w{0,3}`;
const PLACE = String.raw`(?<file>${PATH}):(?<line>\d+)`;
/** Only these, or the prefix of a line that was joined to a frame would pass for its place. */
const KERNEL_PLACE = String.raw`(?<file>[\w./+@~-]+\.(?:[chS]|rs)):(?<line>\d+)`;
const GUESS = String.raw`(?<guess>\? +|(?<=>\] )S )?`;
const form = (source: string, flags = ""): RegExp => new RegExp(source, flags);

/** `? :module:.name+0x1c/0x40 [module] file.c:12 (unreliable)`; old kernels print several on a line. */
const KERNEL_FRAME = form(
  String.raw`${GUESS}(?::(?<oldModule>\w+):)?${START}(?:(?<ownFile>${PATH})#|\.)?${NAME}\+0x(?<offset>[0-9a-f]+)/0x(?<size>[0-9a-f]+)` +
    String.raw`(?: ?\[(?!inline)(?<module>[\w-]+)(?: [0-9a-f]{8,}|@\w+\+0x\w+)?\])?(?::? +(?:at |\()?${KERNEL_PLACE}\)?)?` +
    String.raw`(?: \[(?!inline)(?<lateModule>[\w-]+)\])?(?<unreliable> \(unreliable\))?`,
  "g",
);
/** Early 2.6, in decimal: x86-64's `{:module:name+149}` and klogd's `[name+149/265]`. */
const DECIMAL_FRAME = form(String.raw`[{[](?::(?<module>\w+):)?${NAME}\+(?<decimalOffset>\d+)(?:\}|/\d+\])`, "g");
const ARM_CALLEE = form(
  String.raw`${START}(?!called )${NAME}(?:\+0x\w+/0x\w+)?(?: \[(?<module>\w+)\])?(?: \(?${PATH}:\d+\)?)?\)? from (?=[[(\w])`,
);

/** The other forms, of which the first that matches is taken. None depends on where the line starts, if it can help it. */
const FORMS = [
  // valgrind: by 0x10B2E9: name (file.c:77)
  form(String.raw`\b(?:(?<opens>at)|by) 0x[0-9A-Fa-f]+: ${SCOPED_NAME}(?<rest>.*)`),
  // lldb: frame #1: 0x1000 binary`name(arguments) at file.c:12
  form(String.raw`frame #\d+: 0x[0-9a-f]+ (?<module>[^\s\`]+)\`${SCOPED_NAME}(?<rest>.*)`.replaceAll("\\`", "`")),
  // Sanitizers and gdb: #1 0x55c7 in name file.c:214:17. git drops lines that start with #, so people remove it.
  form(
    String.raw`(?:(?:#|^|\d\s)\s*0x[0-9a-f]+|#\d+|^\s*\d{1,3}:?(?= +in \w+ (?:\S+:\d|\(\)|\(\w+=))) +in (?![\w.]+/)${SCOPED_NAME}(?<rest>.*)`,
  ),
  // coredumpctl: #0 0x00007f name (libc.so.6 + 0x8ae3c)
  form(String.raw`(?:#|^\s*)\d+ +0x[0-9a-f]+ (?!n/a)${SCOPED_NAME}(?<rest> \(\S+(?: \+ 0x[0-9a-f]+)?\).*)`),
  // The crash utility: #3 [ffff8800] name at ffffffff8100 [module]
  form(
    String.raw`(?:[0-9a-f]{8}>?\] |^\s*(?:#?\d+ +)?(?=\S+ at [0-9a-f]{16}(?: +\[|\s*$)))\.?${NAME} at [0-9a-f]{8,16}(?: +\[(?<module>\w+)\])?(?: (?<file>${PATH}): (?<line>\d+))?`,
  ),
  form(String.raw`\[exception RIP: ${NAME}(?:\+(?<decimalOffset>\d+))?`),
  // ksymoops: Trace; c02164ac <[module]name+4c/55>
  form(String.raw`(?:IP|Trace); [0-9a-f]+ <(?:\[(?<module>\w+)\])?${NAME}\+(?<offset>[0-9a-f]+)/(?<size>[0-9a-f]+)>`),
  // WinDbg: binary!name+0x57 [c:\src\file.c @ 88]
  form(
    String.raw`${START}(?<module>\w+)!${NAME}\+0x(?<offset>[0-9a-f]+)(?: \[(?:[^\]]*\\)?(?<file>${PATH}) @ (?<line>\d+)\])?`,
  ),
  // Android: #01 pc 0004e2a4  /system/lib/libc.so (name+164)
  form(String.raw`\d pc [0-9a-f]+ +(?<module>\S+) (?:\(offset \w+\) )?\(${SCOPED_NAME}`),
  // macOS: 3   binary   0x0000000100003f2c name + 44 (file.c:12)
  form(String.raw`^\s*\d+ +(?<module>\S+)\s+0x[0-9a-f]{8,16} ${SCOPED_NAME}(?:\(.*\))? \+ \d+(?: \(${PLACE}\))?`),
  // eu-stack: #1  0x00007f name - /lib/libc.so.6
  form(String.raw`#\d+ +0x[0-9a-f]+ +(?!in\b|at\b)${NAME}(?: - (?<module>\S+))?\s*$`),
  // Cut down by hand: #1 name
  form(String.raw`^\s*#\d{1,3} +(?!in\b|at\b|pc\b)(?=[a-z_])${NAME}\s*$`),
  form(String.raw`(?:#|^\s*)\d+ +0x[0-9a-f]+ +(?!at )${NAME} +(?:at )?${PLACE}`),
  // gdb without an address, and ThreadSanitizer: #2 name (arguments) at file.c:140
  form(
    String.raw`(?:#|^\s*)\d{1,3} +(?!at )${SCOPED_NAME}(?<rest> ?\((?:\)|[\w@]+=|\.\.\.|$|\S+\+0x\w+\)).*|(?: ?\(.*\))? +(?:at )?${PATH}:\d.*| <null>.*)`,
  ),
  // decode_stacktrace.sh: name (inlined.h:5 file.c:639) module. The last place is the function's own.
  form(
    String.raw`${GUESS}${START}${NAME} \((?:${PATH}:\d+ (?:\(discriminator \d+\) )?){0,20}(?:${PLACE}|\S*:\?|\?\?:0)` +
      String.raw`(?: \(discriminator \d+\))?\)(?: \[?(?<module>[\w-]+)\]?)?\s*$`,
  ),
  // syzbot: name file.c:12 [inline]
  form(String.raw`${START}${NAME} ${PLACE} (?<inlined>\[inline\])`),
  form(String.raw`^\s*(?:\[<\w+>\] )?(?!at |in |see )${NAME} ${PLACE}(?::\d+)?\s*$`),
  // gdb without numbers, addr2line and faddr2line: name (arguments) at file.c:12
  form(
    String.raw`^\s*(?:\(inlined by\) |0x[0-9a-f]+: |(?=\w*_|\w+ ?\())${NAME}(?: ?\((?:[\w@]+=.*|\.\.\.)?\))? at ${PLACE}(?: \(discriminator \d+\)| 0x[0-9a-f]+)?\s*$`,
  ),
  // glibc's backtrace_symbols, and the printers that copy it: ./binary(name+0x1c) [0x4005d4]
  form(
    String.raw`(?:\b(?<depth>\d{1,3}): \[)?(?:(?<![^\s[])(?<module>[\w./+-]+) ?)?\(${NAME}(?:\(\))?\+0x(?<offset>[0-9a-f]+)\)(?: ?\[(?:0x)?[0-9a-f]+\]|\s*$)`,
  ),
  form(String.raw`0x[0-9a-f]+ +<${NAME}\+(?:0x(?<offset>[0-9a-f]+)|(?<decimalOffset>\d+))>(?: at (?<module>\S+))?\s*$`),
  // libunwind and perf: name+0x1c, with addresses before or after it, and then the binary
  form(String.raw`${START}${NAME}\+0x(?<offset>[0-9a-f]+)(?: +(?:0x)?[0-9a-f]{6,16}\b){1,2}(?: +(?<module>/\S+))?`),
  form(
    String.raw`(?:\b[0-9a-f]{6,16}|0x[0-9a-f]+|#\d+)\]?:? +(?:at |in )?${NAME} ?\+ ?0x(?<offset>[0-9a-f]+)(?<rest>(?: .*)?)$`,
  ),
  // A kernel frame that lost its size, or its offset too.
  form(
    String.raw`(?:^\s*|>\] |[-=]> |\(\) at )${GUESS}${NAME}\+0x(?<offset>[0-9a-f]+)(?:/\w*)?(?: \[(?<module>\w+)\])?(?: 0x\w+)?(?: +\(?${PLACE}\)?)?\s*$`,
  ),
  form(String.raw`\[<[0-9a-f]+>\] ${GUESS}\(?${NAME}\)?(?: \[(?<module>\w+)\])?\s*$`),
];

const SOURCE_PLACE = form(String.raw`(?:^| |\()(?<file>${PATH})(?::(?<line>\d+)|:?\s*$)`, "g");
const BINARY = /(?:\((?:in )?| from )(?<module>[^\s()=]*[/.][^\s()=]*?|[\w-]+(?= ?\+))(?: ?\+ ?0x[0-9a-f]+)?(?:\)|$)/;
const FRAME_NUMBER =
  /(?:#\s?|^\s*)(\d{1,3}):? +(?:0x[0-9a-f]|\[ *[0-9a-f]{8}|[A-Za-z_][\w:.]* (?:\(|[\w./-]+:\d)|in |<signal)/;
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

/** The place and the binary that follow a program's function, past its arguments. */
function readRest(rest: string): Groups {
  const place = matchEach(SOURCE_PLACE, rest).at(-1);
  if (place?.line || (place && /\.(?:[chS]|cc|cpp)$/.test(place.file ?? ""))) return place;
  return BINARY.exec(rest)?.groups ?? {};
}

function toFrame(matched: Groups): ReadFrame {
  const groups = matched.rest ? { ...matched, ...readRest(matched.rest) } : matched;
  const symbol = groups.name ?? "";
  const frame: ReadFrame = { function: symbol.replace(/[.$@].*/, "") };
  const module = groups.module ?? groups.oldModule ?? groups.lateModule;
  if (frame.function !== symbol) frame.symbol = symbol;
  if (groups.offset) frame.offset = Number.parseInt(groups.offset.slice(0, 12), 16);
  if (groups.decimalOffset) frame.offset = Number(groups.decimalOffset.slice(0, 12));
  if (groups.size) frame.size = Number.parseInt(groups.size.slice(0, 12), 16);
  if (module) frame.module = module;
  const file = groups.file ?? groups.ownFile;
  if (file) frame.file = file.replace(/^(?:\.\/)+/, "");
  if (groups.line) frame.line = Number(groups.line.slice(0, 9));
  if (groups.depth) frame.depth = Number(groups.depth);
  if (groups.opens) frame.opens = true;
  if (groups.inlined) frame.inlined = true;
  if (groups.guess || groups.unreliable) frame.guess = true;
  return frame;
}

function readCaller(text: string): ReadFrame[] {
  const printed = matchEach(text.includes("/0x") ? KERNEL_FRAME : DECIMAL_FRAME, text);
  if (printed.length > 0) return printed.map(toFrame);
  for (const pattern of FORMS) {
    const groups = pattern.exec(text)?.groups;
    if (groups) return [toFrame(groups)];
  }
  return [];
}

/** The frames on one line, innermost first. */
export function readFrames(text: string): ReadFrame[] {
  if (!FRAME_HINT.test(text)) return [];
  const callee = text.includes(" from ") && !/0x[0-9a-f]+ in |\(\) from/.test(text) ? ARM_CALLEE.exec(text) : null;
  const callers = callee ? readCaller(text.slice(callee.index + callee[0].length)) : [];
  if (callee && callers.length > 0) return [{ ...toFrame(callee.groups ?? {}), repeats: true }, ...callers];
  return readCaller(text);
}

/** How failed checks name the function that made them. */
const SITES = [
  // glibc and most others: file.c:12: name: Assertion, or (file.c:12:name()) ASSERTION
  form(String.raw`${START}${PLACE}: ?${NAME}(?:\(\)\)?:?|:) +(?:[Aa]ssert|ASSERT|\w?BUG\b|should not|code should)`),
  form(String.raw`${START}${PLACE}: assertion .* failed in ${NAME}\(\)`),
  form(String.raw`\bat ${PLACE}(?:, function |[ /:])${NAME}\(\)`),
  form(String.raw`\bfunction ${NAME}, file (?<file>${PATH}), line (?<line>\d+)`),
  form(String.raw`\b(?:PANIC|Badness) in ${NAME}(?:\(\)| at ${PLACE})`),
];

/** The frame that a headline names. */
export function readSite(text: string): ReadFrame[] {
  const groups = SITES.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  return groups ? [toFrame(groups)] : readFrames(text).slice(0, 1);
}

/** A line that is only a name, as in a trace trimmed by hand. It is a frame only where a frame is expected. */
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
