import { posix } from "node:path";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { RunTool } from "./tools.js";

export interface SourcePlace {
  function: string;
  file: string;
  line: number;
}

export interface BinarySymbol {
  name: string;
  section: string;
  /** In a module, from the start of its section. */
  address: bigint;
  size: number;
  /** To the next symbol, which is what a kernel prints as the size. Undefined for the last of a section. */
  distance: number | undefined;
  isCode: boolean;
}

export interface Instruction {
  address: bigint;
  bytes: Buffer;
  text: string;
  /** What the loader fills in, as in `.bss+0x1c`. */
  relocation: string | undefined;
}

/** An ELF file, read with binutils. */
export interface Binary {
  path: string;
  buildId: string | undefined;
  isModule: boolean;
  /** As `readelf` names it. */
  machine: string;
  symbols: BinarySymbol[];
  named(name: string): BinarySymbol[];
  /** For each address, the functions inlined there and last the one that holds them. Empty without debug information. */
  places(section: string, addresses: bigint[]): Promise<SourcePlace[][]>;
  /** Empty if the file holds no code, or no tool here reads its architecture. */
  disassemble(symbol: BinarySymbol): Promise<Instruction[]>;
  /** The folders that it was built in, the likeliest top of its source first. */
  buildFolders(): Promise<string[]>;
}

const CROSS_PREFIXES: Record<string, [host: string, prefix: string]> = {
  "Advanced Micro Devices X86-64": ["x64", "x86_64-linux-gnu-"],
  AArch64: ["arm64", "aarch64-linux-gnu-"],
};
const hex = (address: bigint): string => `0x${address.toString(16)}`;

export function readInstructions(listing: string): Instruction[] {
  const rows = listing.matchAll(/^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)(?:\n\t+ *[0-9a-f]+: R_\w+\t(.*))?/gm);
  return [...rows].map(([, address, words = "", text = "", relocation]) => ({
    address: BigInt(`0x${address}`),
    // A word of several bytes is printed as a number.
    bytes: Buffer.concat(
      words
        .trim()
        .split(" ")
        .map((word) => Buffer.from(word, "hex").reverse()),
    ),
    text: text.replace(/\s+/g, " ").trim(),
    relocation,
  }));
}

function readSymbols(listing: string): BinarySymbol[] {
  const symbols: BinarySymbol[] = [];
  for (const [, name = "", address, type = "", size, section = ""] of listing.matchAll(
    /^(\S+) *\|(\w+)\| +(\w) +\|[^|]*\|(\w*) *\|[^|]*\|(.*)$/gm,
  )) {
    const extent = { address: BigInt(`0x${address}`), size: Number.parseInt(size || "0", 16), distance: undefined };
    if (!/^[$]|^\.L/.test(name)) symbols.push({ name, section, ...extent, isCode: /[TtWw]/.test(type) });
  }
  const ahead = new Map<string, { nearest: bigint; beyond: bigint | undefined }>();
  for (const symbol of symbols.toReversed()) {
    const seen = ahead.get(symbol.section);
    const next = seen?.nearest === symbol.address ? seen.beyond : seen?.nearest;
    symbol.distance = next === undefined ? undefined : Number(next - symbol.address);
    ahead.set(symbol.section, { nearest: symbol.address, beyond: next });
  }
  return symbols;
}

export async function openBinary(path: string, run: RunTool): Promise<Binary> {
  const outputOf = (argv: string[]): Promise<string> =>
    run(argv).then(({ status, output }) => (status === 0 ? output : ""));
  const [header, listing] = await Promise.all([
    run(["readelf", "-hnW", path]),
    outputOf(["nm", "--defined-only", "-n", "-f", "sysv", path]),
  ]);
  if (header.status === 127)
    throw new EnvironmentError("missing-tool", "readelf was not found.", "Install it: apt install binutils.");
  const machine = /Machine: +(.*)/.exec(header.output)?.[1];
  if (!machine) {
    const remedy =
      "Give the uncompressed vmlinux, the modules or the program of the build that crashed, with debug information.";
    throw new CallerError("bad-input", `${path} is missing or is not an ELF file.`, remedy);
  }
  const isModule = /Type: +REL /.test(header.output);
  const symbols = readSymbols(listing);
  const [host, prefix] = CROSS_PREFIXES[machine] ?? [];
  const objdump = `${host === process.arch ? "" : (prefix ?? "")}objdump`;

  async function places(section: string, addresses: bigint[]): Promise<SourcePlace[][]> {
    const lines = await outputOf([
      "addr2line",
      "-aifC",
      "-e",
      path,
      ...(isModule ? ["-j", section] : []),
      ...addresses.map(hex),
    ]);
    const answers = lines.split(/^0x[0-9a-f]+\n/m).slice(1);
    return addresses.map((_, index) =>
      [...(answers[index] ?? "").matchAll(/^([^\n(]+).*\n([^?\n][^\n]*):([1-9]\d*)/gm)].map(
        ([, name = "", file = "", line]) => ({
          function: name.replace(/\..*/, ""),
          file: posix.normalize(file),
          line: Number(line),
        }),
      ),
    );
  }

  return {
    path,
    buildId: /Build ID: (\w+)/.exec(header.output)?.[1],
    isModule,
    machine,
    symbols,
    named: (name) => symbols.filter((symbol) => symbol.name === name && symbol.isCode),
    places,
    async disassemble({ section, address, size, distance }) {
      const range = [
        `--start-address=${hex(address)}`,
        `--stop-address=${hex(address + BigInt(size || distance || 0))}`,
      ];
      return readInstructions(
        await outputOf([objdump, isModule ? "-dr" : "-d", "--insn-width=16", "-j", section, ...range, path]),
      );
    },
    async buildFolders() {
      const script =
        'readelf --debug-dump=info --dwarf-depth=1 "$0" 2>/dev/null | grep -m"$1" -E "comp_dir|[.]mod[.]c$"';
      const found = await outputOf(["sh", "-c", script, path, isModule ? "1000" : "1"]);
      // Kbuild makes a module's `.mod.c` in the module's own folder, though it compiles in the kernel's.
      return [/: (\/[^:\n]+)\/[^/\n]+\.mod\.c\n/, /comp_dir.*: ([^:\n]+)\n/].flatMap(
        (row) => row.exec(found)?.[1] ?? [],
      );
    },
  };
}
