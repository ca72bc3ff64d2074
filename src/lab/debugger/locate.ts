import { posix } from "node:path";
import { type Gdb, gdbPath } from "../../debug/gdb.js";
import type { Binary, Place } from "../harness.js";
import { readCode } from "../reach/code.js";
import type { Session } from "../session.js";

/** An inline function of a header may have thousands of copies. */
const MOST_COPIES = 64;

export interface Location extends Place {
  /** The symbol that contains the address. The requested function may be inlined into it. */
  symbol: string;
  line: number;
}

/** Parses a `PATH:LINE` location. Undefined for a function name. */
export function lineOf(place: string): { path: string; line: number } | undefined {
  const [, path, line] = /^(.+):(\d+)$/.exec(place) ?? [];
  return path ? { path, line: Number(line) } : undefined;
}

async function askGdb(gdb: Gdb, binaries: Binary[], places: string[]): Promise<Location[][]> {
  const found: Location[][] = places.map(() => []);
  for (const binary of binaries) {
    await gdb.ask(`file ${gdbPath(binary.path)}`);
    // gdb assigns its own addresses to a module's sections. They are read here, to be subtracted below.
    const sections = [...(await gdb.ask("info files")).matchAll(/^\s*(0x\w+) - 0x\w+ is (\S+)/gm)];
    for (const [index, place] of places.entries()) {
      await gdb.ask(`break ${place}`);
      const listed = [...(await gdb.ask("info breakpoints")).matchAll(/^[\d.]+ .*? (0x[0-9a-f]{8,}) (?:.*:(\d+)$)?/gm)];
      await gdb.ask("delete");
      const entered = new Set<bigint>();
      for (const [, address = "", line] of listed.slice(0, MOST_COPIES)) {
        const described = await gdb.ask(`info symbol ${address}`);
        const [, symbol, offset = 0, section] = /^(\w+)\S*(?: \+ (\d+))? in section (\S+)/.exec(described) ?? [];
        if (!symbol || !section || section.startsWith(".plt")) continue;
        // gdb also breaks on a function's split-off parts, such as `.cold`. Keep only one location per real entry.
        const entry = BigInt(address) - BigInt(offset);
        if (symbol === place && (entered.has(entry) || /[.[]cold\b/.test(described))) continue;
        entered.add(entry);
        const start = binary.module ? (sections.find(([, , name]) => name === section)?.[1] ?? 0) : 0;
        found[index]?.push({ binary, section, symbol, address: BigInt(address) - BigInt(start), line: Number(line) });
      }
    }
  }
  return found;
}

/**
 * Finds a line that only calls an inlined function, such as an unlock. gdb skips such a line, so this searches the
 * functions that contain the `next` locations, which gdb chose instead.
 */
async function inlinedOn({ binutils }: Session, path: string, line: number, next: Location[]): Promise<Location[]> {
  const binaries = [...new Set(next.map(({ binary }) => binary))];
  const code = await readCode(binutils, binaries, [...new Set(next.map(({ symbol }) => symbol))]);
  return code.flatMap(({ symbol: { binary, section, function: symbol }, instructions }) => {
    const first = instructions.find(({ places }) =>
      places.some((place) => place.line === line && `/${place.file}`.endsWith(`/${path}`)),
    );
    return first ? { binary, section, symbol, address: first.address, line } : [];
  });
}

/**
 * Where each `FUNCTION` or `PATH:LINE` starts in the current build. For a line with no code, the next line is used and
 * a note says so.
 */
export async function locate(session: Session, places: string[]): Promise<Location[][]> {
  const binaries = await session.harness.binariesWith(
    places.map((place) => posix.basename(lineOf(place)?.path ?? place)),
  );
  const found = binaries.length > 0 ? await session.withGdb((gdb) => askGdb(gdb, binaries, places)) : [];
  const located = places.map(async (place, index) => {
    const [wanted, locations = []] = [lineOf(place), found[index]];
    if (!wanted || locations.every(({ line }) => line === wanted.line)) return locations;
    const inlined = await inlinedOn(session, wanted.path, wanted.line, locations);
    if (inlined.length === 0)
      session.harness.notes.push(`${place} has no code, so line ${locations[0]?.line} stood for it.`);
    return inlined.length > 0 ? inlined : locations;
  });
  return Promise.all(located);
}
