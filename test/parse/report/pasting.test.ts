import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseReport } from "../../../src/parse/report/parse-report.js";
import { CARRIERS, eachLine, LOGGERS, LOSSES, linesOf, type Mangling, TRIMMINGS } from "./manglings.js";
import { examples, fixture, fixturesIn, show } from "./readings.js";

const kinds = examples.filter(({ expected }) => expected.length > 0);
/** An .ips report is a file of JSON, which passes through no logger. */
const logs = fixturesIn("./").filter((name) => !name.includes("_ips_"));
const files = [...logs, "kasan-pipe.log", "sanitizer-double-free.log", "sanitizer-race.log"];
const reports = [...kinds, ...files.map((name) => ({ name, text: fixture(name) }))];
/** What was trimmed by hand has not been through a logger since. */
const printed = reports.filter(({ name }) => !name.startsWith("trimmed"));
/** The kernel's, without a prefix. */
const oopses = kinds.filter(({ text }) => /^(?:BUG|Unable|INFO: task|-+\[ cut)/.test(text));

const stacks = (text: string) => show(parseReport(text)).join("\n");
const places = (text: string) => parseReport(text).map((crash) => `${crash.kind} in ${crash.function}`);
const misread = (among: typeof reports, mangle: Mangling, read: (text: string) => unknown) =>
  among.filter(({ text }) => String(read(mangle(text))) !== String(read(text))).map(({ name }) => name);
const oneOf = (manglings: Record<string, Mangling>) => fc.constantFrom(...Object.keys(manglings));

/** Every report that the parser misreads after a mangling. Strike one out when it is mended. */
const KNOWN_MISREADINGS: Record<string, string[]> = {
  "other output between": [
    "late-titles.txt: the allocator's message as an argument",
    "systems.txt: Xen on arm64, a data abort",
    "trimmed.txt: names alone",
    "trimmed.txt: names alone, with capitals",
    "trimmed.txt: names alone, one word with its module",
    "x86.txt: the crash utility, with lines",
    "trimmed_names_camelcase.txt",
  ],
  // Nothing shows their order, or one of their frames takes two lines.
  "newest first": [
    "checks.txt: Rust's own backtrace",
    "late-titles.txt: arm64, the title quoted below the trace",
    "late-titles.txt: frames with no heading, and a title that names the first",
    "late-titles.txt: the allocator's message as an argument",
    "lost-names.txt: a fault in a function's first instruction, under a handler",
    "programs.txt: gdb, under a handler of fatal signals",
    "programs.txt: names in angle brackets, under a handler",
    "programs.txt: WinDbg",
    "programs.txt: a handler's backtrace, demangled",
    "systems.txt: Xen, a null pointer",
    "systems.txt: Xen, a BUG above and below its stack",
    "trimmed.txt: names alone",
    "trimmed.txt: gdb's frames whose second halves were lost",
    "trimmed.txt: valgrind's stacks without their headings",
    "trimmed.txt: frames copied from an IDE",
    "trimmed.txt: numbers without #",
    "trimmed.txt: the crash utility's frames without their stack addresses",
    "trimmed.txt: names alone, with capitals",
    "trimmed.txt: names alone, one word with its module",
    "x86.txt: the crash utility, with lines",
    "x86.txt: /proc/PID/stack",
    "trimmed_names_camelcase.txt",
    "user_gdb_bt_full_segv.txt",
    "xen_fault_banner.txt",
    "zfs_verify_no_stack.txt",
  ],
  "wrapped at 50": [
    "checks.txt: an uncaught C++ exception under gdb",
    "programs.txt: libunwind's columns, after a project's assertion",
    "programs.txt: an Android tombstone",
    "systems.txt: Xen, a null pointer",
    "x86.txt: a panic of its own",
    "frr_signal_marker.txt",
    "macos_crash_report.txt",
  ],
  "wrapped at 60": ["checks.txt: an uncaught C++ exception under gdb"],
  "wrapped at 72": ["lost-names.txt: libunwind's columns, with the signal marked"],
  "syslog, then wrapped": [
    "checks.txt: clang's assertion in a function that returns a pointer",
    "lost-names.txt: libunwind's columns, with the signal marked",
    "systems.txt: macOS, under a handler in the third thread",
  ],
  // Too few lines were cut to show it, and each remainder could be a whole line.
  "cut at column 80": [
    "late-titles.txt: a message among gdb's arguments, locals and source",
    "locks.txt: a circular dependency, symbolised",
    "x86.txt: a smashed stack",
    "x86.txt: a module's own assertion and stack printer",
    "sanitizer-race.log",
  ],
  "without timestamps, registers and guesses": ["truncated_head_no_title_line.txt"],
  "without offsets": [
    "checks.txt: skb_under_panic on arm32",
    "late-titles.txt: frames with no heading, and a title that names the first",
    "helper_skb_panic.txt",
  ],
  "without addresses": ["lost-names.txt: a stripped thread under gdb"],
  "a lost start": [
    "checks.txt: clang's assertion in a function that returns a pointer",
    "late-titles.txt: frames with no heading, and a title that names the first",
    "programs.txt: libunwind's columns, after a project's assertion",
    "assert_names_stripped_top.txt",
    "journalctl_newest_first_gpf.txt",
  ],
};

describe("every stack is read the same", () => {
  test.each(Object.entries(LOGGERS))("from %s", (_, mangle) => expect(misread(printed, mangle, stacks)).toEqual([]));
  test.each(Object.entries(CARRIERS))("in %s", (_, mangle) => expect(misread(reports, mangle, stacks)).toEqual([]));

  test("from a logger in a logger in a carrier", () => {
    const layers = fc.tuple(fc.constantFrom(...printed), oneOf(LOGGERS), oneOf(LOGGERS), oneOf(CARRIERS));
    const check = fc.property(layers, ([{ text }, inner, outer, carrier]) => {
      expect(stacks(CARRIERS[carrier]!(LOGGERS[outer]!(LOGGERS[inner]!(text))))).toBe(stacks(text));
    });
    fc.assert(check, { seed: 5, numRuns: 300 });
  });

  test.each(Object.entries(LOSSES))("%s", (name, mangle) => {
    expect(misread(reports, mangle, stacks)).toEqual(KNOWN_MISREADINGS[name] ?? []);
  });

  test.each([
    "dmesg_x86_question_frames_suffixes_modules.txt",
    "lockdep_circular_journal_short_prefix.txt",
    "sanitizer-double-free.log",
    "user_valgrind_double_free.txt",
  ])("all on one line without timestamps: %s", (name) => {
    const text = fixture(name).replace(/^\[.{12}\] /gm, "");
    expect(stacks(text.replaceAll("\n", " "))).toBe(stacks(text));
  });

  test("all on one line with timestamps", () => {
    const stamp = eachLine((line, index) => `[    9.${100_000 + index}] ${line}`);
    expect(misread(oopses, (text) => stamp(text).replaceAll("\n", " "), stacks)).toEqual([]);
  });

  test("when two tasks print at once under their caller ids", () => {
    const oops = fc.constantFrom(...oopses.map(({ text }) => text));
    const check = fc.property(oops, oops, fc.infiniteStream(fc.nat(1)), (one, other, turns) => {
      const tasks = [linesOf(one), linesOf(other)];
      const log: string[] = [];
      while (tasks.some((lines) => lines.length > 0)) {
        const task: number = turns.next().value;
        const line = tasks[task]!.shift();
        if (line !== undefined) log.push(`[    9.${100_000 + log.length}][  T${task + 10}] ${line}`);
      }
      expect(stacks(log.join("\n")).split("\n").sort()).toEqual(`${stacks(one)}\n${stacks(other)}`.split("\n").sort());
    });
    fc.assert(check, { seed: 5, numRuns: 100 });
  });
});

describe("the place of the crash is kept", () => {
  test.each(Object.entries(TRIMMINGS))("%s", (name, mangle) => {
    expect(misread(reports, mangle, places)).toEqual(KNOWN_MISREADINGS[name] ?? []);
  });

  const headed = printed.filter(({ text }) => {
    const crashes = parseReport(text);
    const { headline, function: name, text: ordered } = crashes[0]!;
    // A demangled name is not in the text, and a headline may be below its stack.
    const isAbove = name !== null && ordered.includes(name) && ordered.lastIndexOf(name) >= ordered.indexOf(headline);
    return crashes.length === 1 && headline !== "" && isAbove;
  });
  const top = (text: string) => parseReport(text)[0]?.function;

  test("when all after its last mention is lost", () => {
    const loseEnd = (text: string) => text.slice(0, `${text}\n`.indexOf("\n", text.lastIndexOf(top(text)!)));
    expect(misread(headed, loseEnd, top)).toEqual([]);
  });

  test("when all up to the headline is lost", () => {
    const loseStart = (text: string) => {
      const { headline } = parseReport(text)[0]!;
      return text.slice(text.indexOf("\n", text.indexOf(headline)));
    };
    const withStack = headed.filter(({ text }) => parseReport(text)[0]!.frames.length > 1);
    expect(misread(withStack, loseStart, top)).toEqual(KNOWN_MISREADINGS["a lost start"] ?? []);
  });
});
