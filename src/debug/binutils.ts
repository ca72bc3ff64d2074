import { posix } from "node:path";
import type { RunTool } from "./tools.js";

export interface SourcePlace {
  function: string;
  file: string;
  line: number;
}

export interface ElfSymbol {
  name: string;
  /** nm's type letter: lower case for a static symbol, U for an undefined one. */
  type: string;
  /** False for data, and for a label in assembly. */
  isFunction: boolean;
  section: string;
  /** In a module, this is an offset from the start of the symbol's section. */
  address: bigint;
  size: number;
}

export interface Instruction {
  address: bigint;
  bytes: Buffer;
  text: string;
  /** Each address that the loader patches, with its target, such as `.bss+0x1c`. */
  relocations: { address: bigint; target: string }[];
}

/** An ELF file, and how to run the binutils of its architecture. */
export interface ElfFile {
  path: string;
  isModule: boolean;
  crossPrefix: string;
  run: RunTool;
}

export const CALL = /^(?:(?:notrack|bnd|cs) )?(?:call\w?|blr?) /;
const ADDRESSES_AT_ONCE = 20_000;

export const hex = (address: bigint): string => `0x${address.toString(16)}`;
/** A symbol's name without a compiler suffix such as `.isra.0`, C++ parameters or an addend. */
export const baseName = (symbol: string): string => symbol.replace(/[.(@].*|[+-]0x[0-9a-f]+$/, "");

/** A tool's output, or an empty string if the tool is missing or fails. */
export async function outputOf(run: RunTool, argv: string[]): Promise<string> {
  const { status, output } = await run(argv);
  return status === 0 ? output : "";
}

/** Lists the symbol table, for `readSymbol`. Given `words`, it demangles C++ and keeps only rows that contain one. */
export function listSymbols({ path, crossPrefix, run }: ElfFile, words?: string[]): Promise<string> {
  const nm = `${crossPrefix}nm`;
  if (!words) return outputOf(run, [nm, "-p", "-f", "sysv", path]);
  return outputOf(run, ["sh", "-c", '"$0" -pC -f sysv "$1" | grep -F -e "$2"', nm, path, words.join("\n")]);
}

export function readSymbol(row: string): ElfSymbol | undefined {
  const [, name, address, type = "", kind, size, section = ""] =
    /^(.*?\S) *\|(\w*) *\| +(\S) +\| *(\w*)\|(\w*) *\|[^|]*\|(.*)$/.exec(row) ?? [];
  if (!name) return undefined;
  const extent = { address: BigInt(`0x${address || 0}`), size: Number.parseInt(size || "0", 16) };
  return { name, type, isFunction: kind === "FUNC", section, ...extent };
}

/**
 * For each address, the functions inlined there, innermost first, and then the function that contains them. Without
 * debug information the line is 0.
 */
export async function placesAt(file: ElfFile, section: string, addresses: bigint[]): Promise<SourcePlace[][]> {
  if (addresses.length === 0) return [];
  const inSection = file.isModule ? ["-j", section] : [];
  const args = ["-aifC", "-e", file.path, ...inSection, ...addresses.slice(0, ADDRESSES_AT_ONCE).map(hex)];
  const answers = (await outputOf(file.run, [`${file.crossPrefix}addr2line`, ...args])).split(/^0x[0-9a-f]+\n/m);
  return answers.slice(1).map((answer) =>
    [...answer.matchAll(/^([^?\n].*)\n(.*):(\d+|\?)(?: .*)?$/gm)].map(([, name = "", source = "", line]) => ({
      function: baseName(name),
      file: posix.normalize(source),
      line: Number(line) || 0,
    })),
  );
}

export function readInstructions(listing: string): Instruction[] {
  const rows = listing.matchAll(/^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)((?:\n\t+ *[0-9a-f]+: R_\w+\t.*)*)/gm);
  return [...rows].map(([, address, words = "", text = "", below = ""]) => ({
    address: BigInt(`0x${address}`),
    // objdump prints a multi-byte word as a number, so its bytes are reversed to get little-endian memory order.
    bytes: Buffer.concat(
      words
        .trim()
        .split(" ")
        .map((word) => Buffer.from(word, "hex").reverse()),
    ),
    text: text.replace(/\s+/g, " ").trim(),
    relocations: [...below.matchAll(/([0-9a-f]+): R_\w+\t(.*)/g)].map(([, at, target = ""]) => ({
      address: BigInt(`0x${at}`),
      target,
    })),
  }));
}

/** The instructions in a range. Empty if the file has no code, or no installed objdump supports its architecture. */
export async function disassemble(file: ElfFile, section: string, from: bigint, to: bigint): Promise<Instruction[]> {
  // Only a module needs `-r`. A vmlinux may keep a million relocations that were already applied.
  const options = [file.isModule ? "-drC" : "-dC", "--insn-width=16", "-j", section];
  const range = [`--start-address=${hex(from)}`, `--stop-address=${hex(to)}`];
  return readInstructions(await outputOf(file.run, [`${file.crossPrefix}objdump`, ...options, ...range, file.path]));
}

/** The strings in these sections that contain `word`, one per line. */
export function stringsWith({ path, crossPrefix, run }: ElfFile, sections: string[], word: string): Promise<string> {
  const script = 'word=$1; shift; "$0" "$@" 2>/dev/null | grep -aF -e "$word"';
  const options = sections.flatMap((section) => ["-p", section]);
  return outputOf(run, ["sh", "-c", script, `${crossPrefix}readelf`, word, ...options, path]);
}

/** Encodes bytes as octal escapes for the shell's `printf`. */
export const asOctal = (bytes: Buffer): string => [...bytes].map((byte) => `\\${byte.toString(8)}`).join("");
