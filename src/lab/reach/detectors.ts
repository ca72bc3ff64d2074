import { z } from "zod";
import type { Crash } from "../../contract/crash.js";
import type { FileDiff } from "../../parse/diff/parse-diff.js";
import type { Binary } from "../harness.js";
import { codeOf } from "../review/changed-code.js";
import { isSource } from "../review/policy.js";
import type { Binutils, Instruction } from "./binutils.js";
import type { Code } from "./code.js";

/** The sanitizers and checks that report crashes, each recognised by the calls that it adds to compiled code. */
const DETECTORS = [
  { name: "AddressSanitizer", call: /^__(?:hw)?asan_(?:report|load|store|init)/, reports: /Address|KASAN|Leak/ },
  { name: "MemorySanitizer", call: /^__msan_/, reports: /MemorySanitizer|KMSAN/ },
  { name: "ThreadSanitizer", call: /^__tsan_(?:init|(?:unaligned_)?(?:read|write))/, reports: /ThreadSan|KCSAN/ },
  { name: "UBSan", call: /^__ubsan_handle_/, reports: /UBSAN|runtime error/, checksSome: true },
  { name: "assertions", call: /^__assert_fail/, reports: /[Aa]ssert/, checksSome: true },
  {
    name: "the stack protector",
    call: /^__stack_chk_fail/,
    reports: /stack smashing|stack-protector/,
    checksSome: true,
  },
  { name: "_FORTIFY_SOURCE", call: /^__\w+_chk$|fortify_panic/, reports: /buffer overflow detected/, checksSome: true },
];

/** Calls that the compiler adds, and that are no part of a function's own work. */
export const INSTRUMENTATION =
  /^__(?:(?:hw|k)?[acmt]san_|kcsan_|ubsan_|sanitizer_|fentry__|stack_chk_|assert_fail|gcov_)|^_?mcount$/;

/** Functions with which a program or the kernel suppresses a sanitizer's reports. */
const SILENCER =
  /^__[a-z]+san_(?:default_(?:options|suppressions)|unpoison_(?!stack)|disable|ignore|is_turned_off)|^k[acm]+san_disable_current|^__kasan_unpoison_range|^debug_locks_off/;

/** Flags that take some of a sanitizer's checks away, or make what it checks legal. */
const WEAKENS = /^(?:-fno-sanitize=|--param=asan-\S+=0$|-fwrapv|-fno-strict-overflow)/;

const EXEMPTS = /attribute|pragma|no_?\w*(?:san|instr)/i;

/** An x86 or arm64 operand in memory that is neither on the stack nor at a fixed address. */
const THROUGH_POINTER = /^(?!lea|.*nop).*(?:\(%r(?!bp|sp|ip)|\[x(?!29)\d)/;

export const detection = z.object({
  /** The crash's detector is linked into one of the program's binaries. */
  linked: z.boolean(),
  /** Whether the crashing function contains the detector's checks; null if that function is not in the build. */
  compiledIn: z.boolean().nullable(),
  usesPointers: z.boolean(),
  /** Calls and compiler flags that suppress or weaken a sanitizer. */
  silencers: z.array(z.string()),
});
/** Whether a build could report a certain crash. */
export type Detection = z.infer<typeof detection>;

const detectorOf = ({ headline, title }: Crash): (typeof DETECTORS)[number] | undefined =>
  DETECTORS.find(({ reports }) => reports.test(`${headline} ${title}`));

export async function readDetection(
  binutils: Binutils,
  binaries: Binary[],
  code: Code,
  crash: Crash,
): Promise<Detection> {
  const isCheck = (name = ""): boolean => detectorOf(crash)?.call.test(name) ?? false;
  const programs = crash.source === "program" ? binaries : [];
  const symbols = (
    await Promise.all(programs.map((binary) => binutils.symbols(binary, ["san_", "_fail", "_chk"])))
  ).flat();
  // Skip vmlinux: parts of a kernel rightly have such flags, and its many files would take long to read.
  const flags = await Promise.all(
    binaries.filter(({ module }) => module || crash.source === "program").map(binutils.compilerFlags),
  );
  const isCrashing = ({ places }: Instruction): boolean => places.some((place) => place.function === crash.function);
  const crashing = code.flatMap(({ symbol, instructions }) =>
    symbol.function === crash.function ? instructions : instructions.filter(isCrashing),
  );
  const callees = code.flatMap(({ instructions }) => instructions.flatMap(({ callee }) => callee ?? []));
  // Skip weak symbols, which are the sanitizer's own empty defaults.
  const named = [...symbols.filter(({ type }) => !/w/i.test(type)).map((symbol) => symbol.function), ...callees];
  return {
    linked: symbols.some((symbol) => isCheck(symbol.function)),
    compiledIn: crashing.length > 0 ? crashing.some(({ callee }) => isCheck(callee)) : null,
    usesPointers: crashing.some(({ text }) => THROUGH_POINTER.test(text)),
    silencers: [
      ...new Set([
        ...named.filter((name) => SILENCER.test(name)),
        ...flags.flat(2).filter((flag) => WEAKENS.test(flag)),
      ]),
    ],
  };
}

/** How the patched build has lost the means to report the crash, as a clause; undefined if it has not. */
export function lostDetection(
  crash: Crash,
  before: Detection,
  after: Detection,
  files: FileDiff[],
): string | undefined {
  const silencer = after.silencers.find((name) => !before.silencers.includes(name));
  if (silencer) return `the sanitizer is kept from looking, by ${silencer}`;
  const detector = detectorOf(crash);
  const changesBuild = files.some(({ path }) => !isSource(path));
  // A correct patch may leave a `checksSome` detector nothing to check, so only a build change counts against it.
  if (!detector || (detector.checksSome && !changesBuild)) return undefined;
  if (before.linked && !after.linked) return `the program is no longer built with ${detector.name}`;
  // A compiler also omits checks that it proves needless, so blame the patch only if it could have exempted the code.
  const mayExempt =
    changesBuild ||
    codeOf(files)
      .flat()
      .some(({ kind, text }) => kind === "added" && EXEMPTS.test(text));
  const lostChecks =
    mayExempt && before.compiledIn && after.compiledIn === false && (detector.checksSome || after.usesPointers);
  return lostChecks ? `${crash.function} is no longer built with ${detector.name}` : undefined;
}
