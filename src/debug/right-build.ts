import { posix } from "node:path";
import type { Crash, Frame } from "../contract/crash.js";
import { type Code, type Dump, packageVersionIn } from "../parse/report/dump.js";
import type { Binary } from "./binary.js";
import { CALL, disassemble, type ElfSymbol, type SourcePlace, stringsWith } from "./binutils.js";
import { hasCode } from "./code-line.js";
import { isCode } from "./symbol-table.js";

/** The share of frames whose function a binary may lack, since some code, such as BPF, is in no file. */
const MOST_ABSENT = 0.3;
/** Matches RHEL and SUSE kernels, whose stable ABI lets them load a module built for another of their releases. */
const KEEPS_ABI = /\.el\d|-default$/;
const LARGEST_MODULE = 1n << 32n;
const LONGEST_CHECK = 20;

export interface Sighting {
  frame: Frame;
  /** True if the frame's address is the program counter. Otherwise it is a return address. */
  isRunning: boolean;
  code: Code | undefined;
}

/** What a report says of one binary. */
export interface ReportedBuild {
  crash: Crash;
  dump: Dump;
  buildId: string | undefined;
  sightings: Sighting[];
  /** Frames marked with `?`. They may be stale, but the function sizes that they print are still right. */
  guesses: Frame[];
}

/** The frames' symbols, or a clause that says why this is not the build that crashed. `isProven`: build ids match. */
export type Fit = { objection: string } | { symbols: Map<Frame, ElfSymbol>; isProven: boolean };

export const releaseOf = ({ banner, modinfo }: Binary): string | undefined =>
  /^(?:Linux version )?(\S+) /.exec(banner || (modinfo.get("vermagic") ?? ""))?.[1];

function objectToVersion(binary: Binary, { crash: { release, modules }, dump }: ReportedBuild): string | undefined {
  const isReplaced = modules.some(({ name, outOfTree }) => outOfTree && name === binary.modinfo.get("name"));
  if (isReplaced && binary.modinfo.has("intree"))
    return "it is the kernel's own, and the report's is from outside the tree";
  const own = releaseOf(binary);
  const mayDiffer = binary.isModule && !binary.modinfo.has("intree") && KEEPS_ABI.test(release ?? "");
  if (release && own && own !== release && !mayDiffer)
    return `it is built for ${own}, and the report is from ${release}`;
  const [built, reported] = [packageVersionIn(binary.banner), dump.packageVersion];
  if (built && reported && built !== reported) return `its package is ${built}, and the report's is ${reported}`;
  return undefined;
}

/** Whether a symbol has the size that a frame prints. The kernel prints the distance to the next symbol as the size. */
function hasSize({ symbols }: Binary, { section, address, size }: ElfSymbol, printed: number | undefined): boolean {
  if (printed === undefined || printed === size) return true;
  const end = address + BigInt(printed);
  return symbols.between(section, address + 1n, end)[0]?.address === end;
}

/** Like `hasSize`, but lenient for a module: the loader may add the next symbol, or may have dropped static ones. */
function mayHaveSize(binary: Binary, symbol: ElfSymbol, printed: number | undefined): boolean {
  if (hasSize(binary, symbol, printed)) return true;
  if (!binary.isModule || (printed ?? 0) < symbol.size) return false;
  const end = symbol.address + BigInt(printed ?? 0);
  return (binary.symbols.between(symbol.section, end, LARGEST_MODULE)[0]?.address ?? end) === end;
}

const namesakesOf = (binary: Binary, frame: Frame): ElfSymbol[] =>
  binary.symbols.named(frame.symbol ?? frame.function).filter(isCode);

/** Whether the symbol's code is what the frame shows. Undefined if there is nothing to compare. */
async function hasInstructions(
  binary: Binary,
  symbol: ElfSymbol,
  { frame, isRunning, code }: Sighting,
): Promise<boolean | undefined> {
  const offset = frame.offset ?? 0;
  if (code) return hasCode(binary, symbol, offset, code);
  const address = symbol.address + BigInt(offset);
  const instructions = await disassemble(binary, symbol.section, symbol.address, address + 16n);
  if (instructions.length === 0 || offset === 0) return undefined;
  const before = instructions.findLast((each) => each.address < address);
  // A sanitizer prints an address inside the call. A kernel, whose frames have sizes, prints the one after it.
  const isBetween = before !== undefined && before.address + BigInt(before.bytes.length) === address;
  if (CALL.test(before?.text ?? "")) return isBetween || frame.size === undefined;
  if (!isBetween || isRunning) return isBetween;
  // No call precedes the address. That proves nothing if the size matches: the function may have been interrupted, and
  // the report may omit its registers.
  return hasSize(binary, symbol, frame.size) ? undefined : false;
}

/** The one symbol that matches the frame, a string that says why none does, or undefined if that cannot be decided. */
async function symbolOf(
  binary: Binary,
  sighting: Sighting,
  isProven: boolean,
): Promise<ElfSymbol | string | undefined> {
  const { frame, code } = sighting;
  const namesakes = namesakesOf(binary, frame);
  if (namesakes.length <= (isProven ? 1 : 0)) return namesakes[0];
  const alike = namesakes.filter((symbol) => mayHaveSize(binary, symbol, frame.size));
  if (alike.length === 0) return `${frame.function} has another size in it`;
  const isSettled = alike.length === 1 && !code && !binary.isModule && frame.size !== undefined;
  if (isSettled) return alike[0];

  const answers = await Promise.all(alike.map((symbol) => hasInstructions(binary, symbol, sighting)));
  if (answers.every((answer) => answer === false))
    return code
      ? "its code differs from the report's Code: line"
      : `${frame.function} has other code at the report's offset`;
  const [symbol, ...others] = alike.filter((each, index) => answers[index] ?? hasSize(binary, each, frame.size));
  return others.every(({ address }) => address === symbol?.address) ? symbol : undefined;
}

/** Matches frames to a binary's symbols, or says why the binary is a different build. Build ids, if present, decide. */
export async function fitBuild(binary: Binary, reported: ReportedBuild): Promise<Fit> {
  const { buildId, sightings, guesses } = reported;
  const isProven = buildId !== undefined && binary.buildId !== undefined;
  if (isProven && buildId !== binary.buildId)
    return { objection: `its build id is ${binary.buildId}, and the report's is ${buildId}` };
  const objection = isProven ? undefined : (objectToVersion(binary, reported) ?? objectToNames());
  if (objection) return { objection };

  function objectToNames(): string | undefined {
    const absent = sightings.filter(({ frame }) => namesakesOf(binary, frame).length === 0).length;
    if (absent > (binary.isModule ? 0 : sightings.length * MOST_ABSENT))
      return `it lacks ${absent} of the report's ${sightings.length} functions`;
    const resized = guesses.find((frame) => {
      const namesakes = namesakesOf(binary, frame);
      return (
        namesakes.length > 0 && namesakes.every((each) => each.isFunction && !mayHaveSize(binary, each, frame.size))
      );
    });
    return resized && `${resized.function} has another size in it`;
  }

  const found = await Promise.all(sightings.map((sighting) => symbolOf(binary, sighting, isProven)));
  const symbols = new Map<Frame, ElfSymbol>();
  for (const [index, { frame }] of sightings.entries()) {
    const symbol = found[index];
    if (typeof symbol === "object") symbols.set(frame, symbol);
    else if (symbol && !isProven) return { objection: symbol };
  }
  return { symbols, isProven };
}

/**
 * Says why the binary is a different build, if a `WARN` or `BUG` printed another line than the binary records. This
 * catches source that has moved while the machine code stayed the same.
 */
export async function objectToLine(
  binary: Binary,
  { location, headline }: Crash,
  running: SourcePlace[],
): Promise<string | undefined> {
  if (!location || !/^(?:WARNING: |kernel BUG at )/.test(headline)) return undefined;
  const lines = running
    .filter(({ file }) => posix.basename(file) === posix.basename(location.file))
    .map(({ line }) => line);
  if (lines.length === 0 || lines.includes(location.line)) return undefined;
  // For a multi-line check, clang prints the last line but records the first, so a slightly later line is accepted.
  const mayBeLast = lines.some((line) => line < location.line && location.line - line < LONGEST_CHECK);
  if (mayBeLast && (await stringsWith(binary, [".comment"], "clang"))) return undefined;
  return `the check that failed is on line ${lines[0]} in it, and on line ${location.line} in the report`;
}
