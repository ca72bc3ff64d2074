import { posix } from "node:path";
import type { Frame } from "../../contract/crash.js";
import type { SourcePlace } from "../../debug/binary.js";
import type { Binary } from "../rig.js";
import type { Workspace } from "../workspace.js";

export interface CodeSymbol {
  /** Without a compiler's suffix such as `.isra.0`, and without C++'s parameters. */
  function: string;
  name: string;
  /** nm's letter: lower case if it is static, U if it is only used. */
  type: string;
  binary: Binary;
  section: string;
  address: bigint;
  size: number;
}

/** Its file is from the top of the tree, if it lies in it. */
export type { SourcePlace };

export interface Instruction {
  address: bigint;
  text: string;
  /** The function that it calls or jumps to; empty for a call through a pointer. */
  callee: string | undefined;
  /** Innermost first, through every inlined function. Empty without debug information. */
  places: SourcePlace[];
}

/** Reads what was built. A tool that is missing or fails gives nothing, which callers report as not observed. */
export interface Binutils {
  /** The symbols whose names hold any of these words. */
  symbols(binary: Binary, words: string[]): Promise<CodeSymbol[]>;
  disassemble(symbol: CodeSymbol): Promise<Instruction[]>;
  /** Those of the files that hold any of these words. */
  filesWith(paths: string[], words: string[]): Promise<string[]>;
  /** The flags that each source file was compiled with, where GCC has recorded them. */
  compilerFlags(binary: Binary): Promise<string[][]>;
  /** The functions at an address of a program, innermost first. */
  framesAt(binary: Binary, address: bigint): Promise<Frame[]>;
}

const CALL = /^(?:(?:notrack|bnd|cs) +)?(?:call\w?|blr?)\s/;
const JUMP = /^(?:jmp\w?|b)\s/;
const ADDRESSES_AT_ONCE = 20_000;

const hex = (address: bigint): string => `0x${address.toString(16)}`;
const baseName = (symbol: string): string => symbol.replace(/[.(@].*|[+-]0x[0-9a-f]+$/, "");

export function openBinutils(workspace: Workspace, crossPrefix: string, signal: AbortSignal | undefined): Binutils {
  async function run(argv: string[]): Promise<string> {
    const { status, output } = await workspace.run(argv, { cwd: "src", writable: [], seconds: 600, signal });
    return status === 0 ? output : "";
  }

  async function symbols(binary: Binary, words: string[]): Promise<CodeSymbol[]> {
    if (words.length === 0) return [];
    const script = '"$0" -pC -f sysv "$1" | grep -F -e "$2"';
    const listing = await run(["sh", "-c", script, `${crossPrefix}nm`, binary.path, words.join("\n")]);
    return listing.split("\n").flatMap((row) => {
      const [name, address, type = "", kind, size, , section = ""] = row.split("|").map((cell) => cell.trim());
      if (!name || (kind !== "FUNC" && type !== "U")) return [];
      const extent = { address: BigInt(`0x${address || 0}`), size: Number.parseInt(size || "0", 16) };
      return { function: baseName(name), name, type, binary, section, ...extent };
    });
  }

  /** Without debug information a place has only its function, and the line 0. */
  async function placesOf(binary: Binary, section: string, addresses: bigint[]): Promise<SourcePlace[][]> {
    const inSection = binary.module ? ["-j", section] : [];
    const args = ["-aifC", "-e", binary.path, ...inSection, ...addresses.slice(0, ADDRESSES_AT_ONCE).map(hex)];
    const answers = (await run([`${crossPrefix}addr2line`, ...args])).split(/^0x[0-9a-f]+\n/m).slice(1);
    return answers.map((answer) =>
      [...answer.matchAll(/^([^?\n].*)\n(.*):(\d+|\?)(?: .*)?$/gm)].map(([, name = "", file = "", line]) => ({
        function: baseName(name),
        file: posix.normalize(file).replace(`${workspace.path("src")}/`, ""),
        line: Number(line) || 0,
      })),
    );
  }

  async function disassemble(symbol: CodeSymbol): Promise<Instruction[]> {
    const { binary, section, address, size } = symbol;
    const range = [`--start-address=${hex(address)}`, `--stop-address=${hex(address + BigInt(size))}`];
    const args = ["-drC", "--no-show-raw-insn", "-j", section, ...range, binary.path];
    const listing = await run([`${crossPrefix}objdump`, ...args]);
    // In a module, the line below a call names its target.
    const rows = [...listing.matchAll(/^ *([0-9a-f]+):\t(.*)(?:\n\t+ *[0-9a-f]+: R_\w+\t(.*))?/gm)];
    const addresses = rows.map(([, at]) => BigInt(`0x${at}`));
    const places = await placesOf(binary, section, addresses);
    return rows.map(([, , text = "", relocation], index) => {
      const target = baseName(relocation ?? /<(.*)>/.exec(text)?.[1] ?? "");
      const leaves = CALL.test(text) || (JUMP.test(text) && target !== "" && target !== symbol.function);
      return {
        address: addresses[index] ?? 0n,
        text,
        callee: leaves ? target : undefined,
        places: places[index]?.filter(({ line }) => line) ?? [],
      };
    });
  }

  async function framesAt(binary: Binary, address: bigint): Promise<Frame[]> {
    const [places = []] = await placesOf(binary, "", [address]);
    return places.map((place, index) => ({
      ...(place.line ? place : { function: place.function }),
      ...(index < places.length - 1 && { inlined: true }),
    }));
  }

  async function compilerFlags(binary: Binary): Promise<string[][]> {
    const script = '"$0" -p .debug_str "$1" | grep -F "GNU C"';
    const producers = await run(["sh", "-c", script, `${crossPrefix}readelf`, binary.path]);
    return producers
      .split("\n")
      .filter(Boolean)
      .map((line) => line.replaceAll("--param ", "--param=").split(" "));
  }

  async function filesWith(paths: string[], words: string[]): Promise<string[]> {
    if (paths.length === 0 || words.length === 0) return [];
    return (await run(["grep", "-lsF", "-e", words.join("\n"), "--", ...paths])).split("\n").filter(Boolean);
  }

  return { symbols, disassemble, filesWith, compilerFlags, framesAt };
}
