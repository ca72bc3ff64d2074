import { posix } from "node:path";
import { type Gdb, gdbPath } from "../../debug/gdb.js";
import type { Binary, Place } from "../rig.js";

/** An inline function of a header may have thousands of copies. */
const MOST_COPIES = 64;

export interface Location extends Place {
  /** The function whose code it lies in, which may have inlined the one that was asked for. */
  symbol: string;
}

/** What a binary must hold somewhere, if it has code of `FUNCTION` or `PATH:LINE`. */
export const wordOf = (place: string): string => posix.basename(place.replace(/:\d+$/, ""));

/** Where each `FUNCTION` or `PATH:LINE` starts in the binaries. A line with no code stands for the next that has some. */
export async function locate(gdb: Gdb, binaries: Binary[], places: string[]): Promise<Location[][]> {
  const found: Location[][] = places.map(() => []);
  for (const binary of binaries) {
    await gdb.ask(`file ${gdbPath(binary.path)}`);
    // gdb gives the sections of a module addresses of its own choosing.
    const sections = [...(await gdb.ask("info files")).matchAll(/^\s*(0x\w+) - 0x\w+ is (\S+)/gm)];
    for (const [index, place] of places.entries()) {
      await gdb.ask(`break ${place}`);
      const listed = [...(await gdb.ask("info breakpoints")).matchAll(/^[\d.]+ .*? (0x[0-9a-f]{8,}) /gm)];
      await gdb.ask("delete");
      for (const [, address = ""] of listed.slice(0, MOST_COPIES)) {
        const [, symbol, section] = /^(\w+).* in section (\S+)/.exec(await gdb.ask(`info symbol ${address}`)) ?? [];
        if (!symbol || !section || section.startsWith(".plt")) continue;
        const start = binary.module ? (sections.find(([, , name]) => name === section)?.[1] ?? 0) : 0;
        found[index]?.push({ binary, section, symbol, address: BigInt(address) - BigInt(start) });
      }
    }
  }
  return found;
}
