import type { Crash, Frame } from "../../contract/crash.js";
import { readFrames } from "./frames.js";
import { restoreLines } from "./logs.js";
import { findRegions } from "./regions.js";
import { PROGRAM_COUNTER } from "./stack-headings.js";

/** The bytes of a `Code:` line, and the offset of the program counter among them. */
export interface Code {
  bytes: Buffer;
  at: number;
}

/** The program counter of one dump of registers. */
export interface Counter {
  /** Undefined if the address is in no function, as after a call through a null pointer. */
  frame: Frame | undefined;
  code: Code | undefined;
}

/** What a report says of the machine's state, which a crash's `text` leaves out. */
export interface Dump {
  /** The faulting program counter first, then those of interrupted code. */
  counters: Counter[];
  /** The address that faulted. */
  address: bigint | undefined;
  /** A sanitizer's check found the address, so the access itself has not run. */
  isChecked: boolean;
  is32Bit: boolean;
  /** Build IDs by module or program name. The kernel's is under the empty name. */
  buildIds: Map<string, string>;
  /** The start of `uname -v`, such as `#1` or `#45-Ubuntu`, which counts the builds of one tree. */
  buildNumber: string | undefined;
  /** The version of Debian's kernel package. Several versions may share one `uname -r`. */
  packageVersion: string | undefined;
}

const CHECKED_ADDRESS = /null-ptr-deref in range \[0x([0-9a-f]+)|(?:Read|Write) of size \d+ at addr ([0-9a-f]+)/;
const ADDRESSES = [
  /(?:NULL pointer dereference|page fault|paging request),? (?:for |at )?(?:virtual )?(?:address:? )?(?:0x)?([0-9a-f]{8,16})\b/,
  /SEGV on unknown address 0x([0-9a-f]+)/,
  // CR2 has the last page fault's address, even in an unrelated crash, so it is read only after a page fault.
  /(?:\bOops: \d{4} |NULL pointer|page fault)[\s\S]*?\bCR2: ([0-9a-f]{16})/,
];
const CODE_LINE = /(?:^|\s)Code: (.*)/;
const OF_A_PROGRAM = /\bRIP: 00[23]3:/;

export const packageVersionIn = (text: string): string | undefined => /#\d.*\bDebian (\d[\w.+~-]*)/.exec(text)?.[1];
export const buildNumberIn = (text: string): string | undefined => / (#\d[\w.+~-]*)(?:\s|$)/.exec(text)?.[1];

/** Parses a `Code:` line. x86 prints bytes and marks the PC with <>; others print words and mark it with () or <>. */
function readCode(text: string): Code | undefined {
  const words = /^(?:[<(]?[0-9a-f]{2,8}[>)]?(?: +|$)){4,}/.exec(text.trim())?.[0].trim().split(/ +/) ?? [];
  const marked = words.findIndex((word) => /^[<(]/.test(word));
  const parts = words.map((word) => Buffer.from(word.replace(/\W/g, ""), "hex").reverse());
  return marked < 0 ? undefined : { bytes: Buffer.concat(parts), at: Buffer.concat(parts.slice(0, marked)).length };
}

/**
 * The program counters with their code. A `Code:` line goes with the counter right above it, or else with the fault.
 */
function readCounters(lines: string[]): Counter[] {
  const isCounter = (line = ""): boolean => PROGRAM_COUNTER.test(line) && !line.includes("caller is");
  const isOwn = (line: string): boolean => isCounter(line) && !OF_A_PROGRAM.test(line);
  const codeOf = (line = ""): string | undefined => CODE_LINE.exec(line)?.[1];
  const apart = lines.find((line, index) => codeOf(line) && !isCounter(lines[index - 1]));
  const counters = lines.flatMap((line, index) =>
    isOwn(line) ? { frame: readFrames(line)[0], printed: codeOf(lines[index + 1]) } : [],
  );
  const [first = { frame: undefined, printed: undefined }] = counters;
  if (apart && counters.length === 0) counters.push(first);
  // Old kernels print the fault's counter twice, and the code below the second.
  const again = counters.find(({ frame, printed }) => printed && isSameAddress(frame, first.frame));
  first.printed ??= again?.printed ?? codeOf(apart);
  return counters.map(({ frame, printed }) => ({ frame, code: readCode(printed ?? "") }));
}

export const isSameAddress = (one: Frame | undefined, other: Frame | undefined): boolean =>
  one?.offset !== undefined &&
  one.offset === other?.offset &&
  (one.symbol ?? one.function) === (other.symbol ?? other.function);

/**
 * Reads a crash's machine state. `report` is the lines of the whole report as pasted, with any prefixes and wrapping.
 */
export function readDump(report: string[], { firstLine, lastLine }: Crash): Dump {
  const regions = [...findRegions(report.slice(firstLine - 1, lastLine).join("\n"))];
  const lines = regions.flatMap((region) => restoreLines(region).lines.map((line) => line.text)).filter(Boolean);
  const text = lines.join("\n");
  const [, inRange, atAddress] = CHECKED_ADDRESS.exec(text) ?? [];
  const address = inRange ?? atAddress ?? ADDRESSES.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  const machine = /(?:Not tainted|Tainted:).*\d\.\d.*/.exec(text)?.[0] ?? "";
  const ids = [
    ...text.matchAll(/\[(\w+) ([0-9a-f]{40})\]/g),
    ...text.matchAll(/([^/\s(]{1,255})\+0x[0-9a-f]+\) \(BuildId: ([0-9a-f]{16,64})\)/g),
    ...machine.matchAll(/#\d.* ()([0-9a-f]{40})(?= |$)/g),
  ];
  return {
    counters: readCounters(lines),
    address: address ? BigInt(`0x${address}`) : undefined,
    isChecked: (inRange ?? atAddress) !== undefined,
    is32Bit: /\bEIP\b/.test(text),
    buildIds: new Map(ids.map(([, name = "", id = ""]) => [name, id])),
    buildNumber: buildNumberIn(machine),
    packageVersion: packageVersionIn(machine),
  };
}
