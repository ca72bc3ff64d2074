import { isSameAddress } from "../parse/report/dump.js";
import type { Binary } from "./binary.js";
import { type ElfSymbol, placesAt, type SourcePlace } from "./binutils.js";
import { fitBuild, objectToLine, type ReportedBuild, type Sighting } from "./right-build.js";
import { pathsOf } from "./source-paths.js";
import type { Place } from "./with-places.js";

export interface Located extends Sighting {
  binary: Binary;
  symbol: ElfSymbol;
  /** An address inside the frame's instruction. For a caller's frame, that is the call. */
  address: bigint;
  /** Innermost first. Empty without debug information. */
  places: Place[];
}

/** The source locations of these addresses. Runs addr2line once for a kernel or program, or once per module section. */
async function placesOf(binary: Binary, points: { section: string; address: bigint }[]): Promise<SourcePlace[][]> {
  const keyOf = ({ section }: { section: string }): string => (binary.isModule ? section : "");
  const found = new Map<object, SourcePlace[]>();
  const lookups = [...new Set(points.map(keyOf))].map(async (section) => {
    const own = points.filter((point) => keyOf(point) === section);
    const answers = await placesAt(
      binary,
      section,
      own.map(({ address }) => address),
    );
    for (const [index, point] of own.entries()) found.set(point, answers[index] ?? []);
  });
  await Promise.all(lookups);
  // Without the outermost function's line, drop all of them: the rest would be attributed to the wrong functions.
  return points.map((point) =>
    found.get(point)?.at(-1)?.line ? (found.get(point) ?? []).filter(({ line }) => line) : [],
  );
}

/** Where a report's frames lie in one binary and in its source, or why that is not the build that crashed. */
export async function locateFrames(
  binary: Binary,
  reported: ReportedBuild,
  top: string | undefined,
): Promise<{ objection: string } | { located: Located[] }> {
  const fit = await fitBuild(binary, reported);
  if ("objection" in fit) return fit;
  const bound = reported.sightings.flatMap((sighting) => {
    const symbol = fit.symbols.get(sighting.frame);
    // A return address may already belong to the next line, so step back one byte into the call.
    const offset = Math.max(0, (sighting.frame.offset ?? 0) - (sighting.isRunning ? 0 : 1));
    return symbol ? { ...sighting, binary, symbol, address: symbol.address + BigInt(offset) } : [];
  });
  const points = bound.map(({ symbol, address }) => ({ section: symbol.section, address }));
  // start_kernel is looked up too: it is in init/main.c, so its path reveals the kernel's source root.
  const places = await placesOf(binary, [...points, ...binary.symbols.named("start_kernel")]);

  const failed = reported.dump.counters[0]?.frame ?? reported.crash.frames[0];
  const running = places[bound.findIndex(({ frame, isRunning }) => isRunning && isSameAddress(frame, failed))];
  const objection = running && !fit.isProven ? await objectToLine(binary, reported.crash, running) : undefined;
  if (objection) return { objection };

  const files = [...new Set(places.flat().map(({ file }) => file))];
  const paths = files.length > 0 ? await pathsOf(binary, files, top) : new Map<string, string>();
  const withPath = (place: SourcePlace): Place => ({ ...place, path: paths.get(place.file) ?? place.file });
  return { located: bound.map((each, index) => ({ ...each, places: (places[index] ?? []).map(withPath) })) };
}
