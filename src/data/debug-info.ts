import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { CallerError, EnvironmentError } from "../contract/errors.js";

export interface BinarySymbol {
  address: bigint;
  size: number;
}

export interface SourcePlace {
  function: string;
  file: string;
  line: number;
}

async function binutil(tool: string, args: string[], binary: string, signal?: AbortSignal): Promise<string> {
  try {
    return (await promisify(execFile)(tool, args, { maxBuffer: 2 ** 29, signal })).stdout;
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    if (name === "AbortError") throw error;
    if (code === "ENOENT") {
      throw new EnvironmentError("missing-tool", `${tool} was not found.`, "Install it: apt install binutils.");
    }
    throw new CallerError(
      "bad-input",
      `${binary} is missing or is not an ELF file.`,
      "Pass the uncompressed vmlinux of the build that crashed, with debug information.",
    );
  }
}

/** The functions of these names in an ELF file. Static functions may share a name. */
export async function readSymbols(
  binary: string,
  names: Set<string>,
  signal?: AbortSignal,
): Promise<Map<string, BinarySymbol[]>> {
  const listing = await binutil("nm", ["--defined-only", "--numeric-sort", resolve(binary)], binary, signal);
  const all = [...listing.matchAll(/^([0-9a-f]+) [TtWw] (\S+)$/gm)];
  const symbols = new Map<string, BinarySymbol[]>();
  for (const [index, [, start, name = ""]] of all.entries()) {
    if (!names.has(name)) continue;
    const address = BigInt(`0x${start}`);
    // The kernel prints as a function's size the distance to the next symbol, padding included.
    const next = all.slice(index + 1, index + 20).find((other) => other[1] !== start)?.[1] ?? start;
    symbols.set(name, [...(symbols.get(name) ?? []), { address, size: Number(BigInt(`0x${next}`) - address) }]);
  }
  return symbols;
}

/** For each address, the functions inlined there and last the one that holds them. Empty without debug information. */
export async function readSourcePlaces(
  binary: string,
  addresses: bigint[],
  signal?: AbortSignal,
): Promise<SourcePlace[][]> {
  if (addresses.length === 0) return [];
  const wanted = addresses.map((address) => `0x${address.toString(16)}`);
  const listing = await binutil("addr2line", ["-a", "-f", "-i", "-e", resolve(binary), ...wanted], binary, signal);
  return listing
    .split(/^0x[0-9a-f]+\n/m)
    .slice(1)
    .map((block) =>
      [...block.matchAll(/^(\w+).*\n([^?\n]+):(\d+)/gm)].map(([, name = "", file = "", line]) => ({
        function: name,
        file,
        line: Number(line),
      })),
    );
}
