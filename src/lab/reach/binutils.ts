import type { Frame } from "../../contract/crash.js";
import {
  baseName,
  CALL,
  disassemble,
  type ElfFile,
  type ElfSymbol,
  listSymbols,
  outputOf,
  placesAt,
  readSymbol,
  type SourcePlace,
  stringsWith,
} from "../../debug/binutils.js";
import type { RunTool } from "../../debug/tools.js";
import type { Binary } from "../harness.js";
import type { Workspace } from "../workspace.js";

export interface CodeSymbol extends Omit<ElfSymbol, "isFunction"> {
  /** The symbol's name without a compiler suffix such as `.isra.0`, or C++ parameters. */
  function: string;
  binary: Binary;
}

/** Here, `file` is relative to the source root if it lies inside the tree. */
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
  /** The function symbols and undefined symbols whose names contain any of these words. */
  symbols(binary: Binary, words: string[]): Promise<CodeSymbol[]>;
  disassemble(symbol: CodeSymbol): Promise<Instruction[]>;
  /** The files among `paths` that contain any of these words. */
  filesWith(paths: string[], words: string[]): Promise<string[]>;
  /** The flags that each source file was compiled with, where GCC has recorded them. */
  compilerFlags(binary: Binary): Promise<string[][]>;
  /** The functions at an address of a program, innermost first. */
  framesAt(binary: Binary, address: bigint): Promise<Frame[]>;
}

const JUMP = /^(?:jmp\w?|b) /;

export function openBinutils(workspace: Workspace, crossPrefix: string, signal: AbortSignal | undefined): Binutils {
  const run: RunTool = (argv) => workspace.run(argv, { cwd: "src", writable: [], seconds: 600, signal });
  const fileOf = ({ path, module }: Binary): ElfFile => ({ path, isModule: Boolean(module), crossPrefix, run });

  async function symbols(binary: Binary, words: string[]): Promise<CodeSymbol[]> {
    if (words.length === 0) return [];
    const rows = (await listSymbols(fileOf(binary), words)).split("\n");
    return rows
      .flatMap((row) => readSymbol(row) ?? [])
      .flatMap(({ isFunction, ...symbol }) =>
        isFunction || symbol.type === "U" ? { ...symbol, function: baseName(symbol.name), binary } : [],
      );
  }

  async function placesOf(binary: Binary, section: string, addresses: bigint[]): Promise<SourcePlace[][]> {
    const fromTop = (place: SourcePlace): SourcePlace => ({
      ...place,
      file: place.file.replace(`${workspace.path("src")}/`, ""),
    });
    return (await placesAt(fileOf(binary), section, addresses)).map((places) => places.map(fromTop));
  }

  async function instructionsOf(symbol: CodeSymbol): Promise<Instruction[]> {
    const { binary, section } = symbol;
    const instructions = await disassemble(
      fileOf(binary),
      section,
      symbol.address,
      symbol.address + BigInt(symbol.size),
    );
    const places = await placesOf(
      binary,
      section,
      instructions.map(({ address }) => address),
    );
    return instructions.map(({ address, text, relocations: [relocation] }, index) => {
      // In a module, only the relocation names a call's target.
      const target = baseName(relocation?.target ?? /<(.*)>/.exec(text)?.[1] ?? "");
      const leaves = CALL.test(text) || (JUMP.test(text) && target !== "" && target !== symbol.function);
      return {
        address,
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
    const producers = await stringsWith(fileOf(binary), [".debug_str"], "GNU C");
    return producers
      .split("\n")
      .filter(Boolean)
      .map((line) => line.replaceAll("--param ", "--param=").split(" "));
  }

  async function filesWith(paths: string[], words: string[]): Promise<string[]> {
    if (paths.length === 0 || words.length === 0) return [];
    return (await outputOf(run, ["grep", "-lsF", "-e", words.join("\n"), "--", ...paths])).split("\n").filter(Boolean);
  }

  return { symbols, disassemble: instructionsOf, filesWith, compilerFlags, framesAt };
}
