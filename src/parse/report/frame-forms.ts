export const START = String.raw`(?<![\w.$/-])`;
export const NAME = String.raw`(?<name>[A-Za-z_][\w.$]*)`;
/** Template arguments, four deep. */
const ARGUMENTS = [1, 2, 3].reduce((inner) => `<(?:[^<>]|${inner})*>`, "<[^<>]*>");
const ANONYMOUS = String.raw`(?:\(anonymous namespace\)::)`;
const SCOPED_NAME = String.raw`(?<name>${ANONYMOUS}?[A-Za-z_](?:[\w.$:~@]|(?<=:)${ANONYMOUS}|(?!<null>)${ARGUMENTS})*)`;
const MACOS_START = String.raw`(?<![\w.#])\d{1,3} +(?<module>[\w?][\w.+?-]*(?: [A-Z(][\w.)]*){0,4}) +0x[0-9a-f]{8,16} `;
const DAMAGED_OFFSET = String.raw`(?:\+[0-9a-fx]{0,8}/[0-9a-fx]{0,8}|\+0x[0-9a-f]{0,6}?0x[0-9a-f]{1,6}|0x[0-9a-f]{1,6}/0x[0-9a-f]{1,6})`;
export const PATH = String.raw`[\w./+@~-]+\.[A-Za-z]\w{0,3}`;
export const PLACE = String.raw`(?<file>${PATH}):(?<line>\d+)`;
/** Only kernel source extensions match, or the prefix of a line that was joined to a frame would pass for file:line. */
const KERNEL_PLACE = String.raw`(?<file>[\w./+@~-]+\.(?:[chS]|rs)):(?<line>\d+)`;
const GUESS = String.raw`(?<guess>\? +|(?<=>\] )S )?`;
export const form = (source: string, flags = ""): RegExp => new RegExp(source, flags);

/** `? :module:.name+0x1c/0x40 [module] file.c:12 (unreliable)`; old kernels print several on a line. */
export const KERNEL_FRAME = form(
  String.raw`${GUESS}(?::(?<oldModule>\w+):)?${START}(?:(?<ownFile>${PATH})#|\.)?${NAME}\+0x(?<offset>[0-9a-f]+)/0x(?<size>[0-9a-f]+)` +
    String.raw`(?: ?\[(?!inline)(?<module>[\w-]+)(?: [0-9a-f]{8,}|@\w+\+0x\w+)?\])?(?::? +(?:at |\()?${KERNEL_PLACE}\)?)?` +
    String.raw`(?: \[(?!inline)(?<lateModule>[\w-]+)\])?(?<unreliable> \(unreliable\))?`,
  "g",
);
/** Early 2.6, in decimal: x86-64's `{:module:name+149}` and klogd's `[name+149/265]`. */
export const DECIMAL_FRAME = form(
  String.raw`[{[](?::(?<module>\w+):)?${NAME}\+(?<decimalOffset>\d+)(?:\}|/\d+\])`,
  "g",
);
export const ARM_CALLEE = form(
  String.raw`${START}(?!called )${NAME}(?:\+0x\w+/0x\w+)?(?: \[(?<module>\w+)\])?(?: \(?${PATH}:\d+\)?)?\)? from (?=[[(\w])`,
);

/** The other frame formats; the first match wins. Where possible, they are not anchored to the start of the line. */
export const FORMS = [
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
  form(String.raw`${MACOS_START}(?:(?:void|bool|int|auto) )?${SCOPED_NAME}(?:[( ].*?)? \+ \d+(?: \(${PLACE}\))?`),
  form(String.raw`${MACOS_START}(?<name>[-+]\[\w[^\]]*\]) \+ \d+(?: \(${PLACE}\))?`),
  // Zephyr: 1: fp: 8000c4d0 ra: 80001d5e [name+0x3a]
  form(String.raw`\b(?:ra|lr|[ms]epc): +(?:0x)?[0-9a-f]{8,16} \[${NAME}\+0x(?<offset>[0-9a-f]+)\]`),
  // Rust: 3: 0x55d0 - crate::name at ./src/main.rs:10:5
  form(
    String.raw`(?<!\S)\d{1,3}: +(?:0x[0-9a-f]+ - |(?=<|\w+(?:\[\w+\])?::|\w+ at \S+\.rs:))(?<name>(?:[\w:{}#]|\[\w+\]|${ARGUMENTS})+)(?: at ${PLACE}(?::\d+)?)?\s*$`,
  ),
  // eu-stack: #1  0x00007f name - /lib/libc.so.6
  form(String.raw`#\d+ +0x[0-9a-f]+ +(?!in\b|at\b)${NAME}(?: - (?<module>\S+))?\s*$`),
  // Cut down by hand: #1 name
  form(String.raw`^\s*#\d{1,3} +(?!in\b|at\b|pc\b)(?=[a-z_])${NAME}\s*$`),
  form(String.raw`(?:#|^\s*)\d+ +0x[0-9a-f]+ +(?!at )${NAME} +(?:at )?${PLACE}`),
  // gdb without an address, and ThreadSanitizer: #2 name (arguments) at file.c:140
  form(
    String.raw`(?:#|^\s*)\d{1,3} +(?!at )${SCOPED_NAME}(?<rest> ?\((?:\)|[\w@]+=|\.\.\.|$|\S+\+0x\w+\)).*|(?: ?\(.*\))?(?: const)? +(?:(?:at )?${PATH}:\d|<null>).*)`,
  ),
  // decode_stacktrace.sh: name (inlined.h:5 file.c:639) module. The last file:line is in the function itself.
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
  // The same, demangled: 2: (name(int)+0x3a) [0x55aa]
  form(
    String.raw`\b(?<depth>\d{1,3}): \(${SCOPED_NAME}\(.{0,600}\)(?: const)?\+0x(?<offset>[0-9a-f]+)\) \[0x[0-9a-f]+\]`,
  ),
  // glog and Abseil: @ 0x55d0e1a1b2c0 name()
  form(String.raw`(?<!\w ?)@ +0x[0-9a-f]{6,16} +(?:(?:\d+|\(unknown\)) +)?${SCOPED_NAME}(?:\(.*\))?\s*$`),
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
  // A kernel frame whose offset lost characters on a serial console.
  form(String.raw`${GUESS}${START}${NAME}${DAMAGED_OFFSET}(?: \[(?<module>\w+)\]?)?\s*$`),
  form(
    String.raw`\[<[0-9a-f]+>\] (?:[RF] )?${GUESS}\(?(?:(?<ownFile>${PATH})#)?${NAME}\)?(?: \[(?<module>\w+)\]| \((?:PC|LR)\))?\s*$`,
  ),
];

/** Frames whose function has no name, as in a stripped binary. */
export const NAMELESS_FORMS = [
  // coredumpctl, gdb and the sanitizers: #4 0x7f1c n/a (libc.so.6 + 0x2664)
  form(
    String.raw`\d +0x[0-9a-f]+ +(?:n/a |in \?\? \(\)(?: from (?<library>\S+))?|(?=\())(?:\((?<module>[^\s()]+?) ?\+ ?0x\w+\))?`,
  ),
  form(String.raw`#\d+ <null> <null> \((?<module>[^\s()]+?)\+0x`),
  // backtrace_symbols and Xorg: /lib/libc.so.6(+0x3c050) [0x7f09]
  form(String.raw`(?<![\w./+-])(?<module>[\w./+-]+) ?\((?:(?:\?|0x[0-9a-f]+)?\+0x[0-9a-f]+)?\) ?\[0x[0-9a-f]+\]`),
  // libunwind: ? 7f52c44f9d3c 7ffd413a43e0 /lib/libc.so.6
  form(String.raw`(?<!\S)\?(?: +[0-9a-f]{6,16}){2} +(?<module>/\S+)`),
  // macOS: 3   binary   0x1029d7c38 0x102900000 + 883768
  form(String.raw`${MACOS_START}(?:0x[0-9a-f]+ \+ \d|\?\?\?)`),
];

/** How failed checks name the function that made them. */
export const SITES = [
  // glibc and most others: file.c:12: name: Assertion, or (file.c:12:name()) ASSERTION
  form(String.raw`${START}${PLACE}: ?${NAME}(?:\(\)\)?:?|:) +(?:[Aa]ssert|ASSERT|\w?BUG\b|should not|code should)`),
  // clang and g++ give the whole signature: file.c:12: int name(struct ring *): Assertion
  form(String.raw`${START}${PLACE}: (?:[^()]{0,200}?[ *&])??${SCOPED_NAME}\(.{0,400}: Assertion `),
  form(String.raw`${START}${PLACE}: assertion .* failed in ${NAME}\(\)`),
  form(String.raw`\bat ${PLACE}(?:, function |[ /:])${NAME}\(\)`),
  form(String.raw`\bfunction ${NAME}, file (?<file>${PATH}), line (?<line>\d+)`),
  // musl: Assertion failed: count > 0 (file.c: name: 61)
  form(String.raw`Assertion failed: .* \((?<file>${PATH}): ${NAME}: (?<line>\d+)\)`),
  form(String.raw`\b(?:PANIC|Badness) in ${NAME}(?:\(\)| at ${PLACE})`),
];
