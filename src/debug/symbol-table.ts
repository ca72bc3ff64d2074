import { type ElfSymbol, readSymbol } from "./binutils.js";

/** A kernel has a hundred thousand symbols and a trace needs twenty, so nm's text is searched and not parsed whole. */
export interface SymbolTable {
  named(name: string): ElfSymbol[];
  /** The symbols that start in the range, both ends included, sorted by address. */
  between(section: string, from: bigint, to: bigint): ElfSymbol[];
  /** The function that contains the address. */
  functionAt(address: bigint): ElfSymbol | undefined;
}

/** Local labels and Arm's mapping symbols, which a kernel never prints. */
const UNLISTED = /^\$|^\.L/;

export const isCode = ({ type }: ElfSymbol): boolean => /[TtWw]/.test(type);

export function createSymbolTable(listing: string): SymbolTable {
  const digits = /\|([0-9a-f]+)\|/.exec(listing)?.[1]?.length ?? 0;
  const found = new Map<string, ElfSymbol[]>();

  function rowsWith(text: string, isName = false): ElfSymbol[] {
    const known = found.get(text);
    if (known) return known;
    const symbols: ElfSymbol[] = [];
    for (let at = listing.indexOf(text); at >= 0; ) {
      const end = listing.indexOf("\n", at + 1);
      if (end < 0) break;
      const start = listing.lastIndexOf("\n", at) + 1;
      const symbol = isName && start !== at ? undefined : readSymbol(listing.slice(start, end));
      if (symbol && symbol.section !== "*UND*" && !UNLISTED.test(symbol.name)) symbols.push(symbol);
      at = listing.indexOf(text, end);
    }
    found.set(text, symbols);
    return symbols;
  }

  function between(section: string, from: bigint, to: bigint): ElfSymbol[] {
    const [first = "", last = ""] = [from, to].map((address) => address.toString(16).padStart(digits, "0"));
    const shared = [...first].findIndex((digit, index) => digit !== last[index]);
    return rowsWith(`|${shared < 0 ? first : first.slice(0, shared)}`)
      .filter((symbol) => symbol.section === section && from <= symbol.address && symbol.address <= to)
      .sort((a, b) => Number(a.address - b.address));
  }

  return {
    named: (name) => (name ? rowsWith(name, true) : []).filter((symbol) => symbol.name === name),
    between,
    functionAt: (address) =>
      rowsWith("FUNC|").find((symbol) => symbol.address <= address && address < symbol.address + BigInt(symbol.size)),
  };
}
