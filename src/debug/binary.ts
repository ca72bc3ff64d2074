import { CallerError, EnvironmentError } from "../contract/errors.js";
import { type ElfFile, hex, listSymbols, outputOf } from "./binutils.js";
import { createSymbolTable, type SymbolTable } from "./symbol-table.js";
import type { RunTool } from "./tools.js";

/** A kernel, a module or a program. */
export interface Binary extends ElfFile {
  /** The path to show to the user. It differs from `path` when that is an unpacked copy of a compressed file. */
  label: string;
  buildId: string | undefined;
  /** The architecture, as `readelf` names it. */
  machine: string;
  /** A module's `.modinfo`: its `name`, `vermagic`, `intree` and so on. */
  modinfo: Map<string, string>;
  /** A kernel's first message: "Linux version ...". Empty for any other file. */
  banner: string;
  symbols: SymbolTable;
}

const CROSS_PREFIXES: Record<string, [host: string, prefix: string]> = {
  "Advanced Micro Devices X86-64": ["x64", "x86_64-linux-gnu-"],
  AArch64: ["arm64", "aarch64-linux-gnu-"],
};

export function notElf(path: string): CallerError {
  const remedy =
    "Give the vmlinux (not vmlinuz), the modules or the program of the build that crashed, or their folder.";
  return new CallerError("bad-input", `${path} is missing or is not an ELF file.`, remedy);
}

async function readBanner({ path, run }: ElfFile, symbols: SymbolTable): Promise<string> {
  const [banner] = symbols.named("linux_banner");
  if (!banner) return "";
  const { section, address, size } = banner;
  const range = [`--start-address=${hex(address)}`, `--stop-address=${hex(address + BigInt(size))}`];
  const rows = (await outputOf(run, ["objdump", "-s", "-j", section, ...range, path])).matchAll(/^ \w+ (.{35})/gm);
  return Buffer.from([...rows].map(([, words = ""]) => words.replaceAll(" ", "")).join(""), "hex").toString();
}

export async function openBinary(path: string, run: RunTool, label = path): Promise<Binary> {
  // Any nm lists the symbols of any architecture, so no cross tool is needed yet.
  const native = { path, run, crossPrefix: "", isModule: false };
  const [{ status, output: header }, listing] = await Promise.all([
    run(["readelf", "-hnSW", "-p", ".modinfo", path]),
    listSymbols(native),
  ]);
  if (status === 127)
    throw new EnvironmentError("missing-tool", "readelf was not found.", "Install it: apt install binutils.");
  const machine = /Machine: +(.*)/.exec(header)?.[1];
  if (!machine) throw notElf(label);
  const [host, prefix = ""] = CROSS_PREFIXES[machine] ?? [];
  const isForeign = prefix !== "" && host !== process.arch;
  const hasCrossTools = isForeign && (await run([`${prefix}objdump`, "--version"])).status === 0;
  const symbols = createSymbolTable(listing);
  const fields = header.matchAll(/^ +\[ *[0-9a-f]+\] {2}(\w+)=(.*)$/gm);
  return {
    path,
    run,
    crossPrefix: hasCrossTools ? prefix : "",
    isModule: /Type: +REL /.test(header),
    label,
    buildId: /Build ID: ([0-9a-f]+)/.exec(header)?.[1],
    machine,
    modinfo: new Map([...fields].map(([, key = "", value = ""]) => [key, value])),
    banner: await readBanner(native, symbols),
    symbols,
  };
}
