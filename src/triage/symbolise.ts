import type { Crash, Frame, Stack } from "../contract/crash.js";
import { counted } from "../contract/wording.js";
import { readSourcePlaces, readSymbols } from "../data/debug-info.js";
import { firstOwnFrame } from "../parse/report/machinery.js";

const symbolOf = (frame: Frame): string => frame.symbol ?? frame.function;

/** The crash with source lines and inlined frames in place of offsets. */
export async function symbolise(crash: Crash, vmlinux: string, notes: string[], signal?: AbortSignal): Promise<Crash> {
  const raw = crash.stacks
    .flatMap(({ frames }) => frames)
    .filter(({ offset, module, line }) => offset !== undefined && !module && !line);
  const symbols = await readSymbols(vmlinux, new Set(raw.map(symbolOf)), signal);
  const [access] = crash.stacks;
  const running = access?.machinery.length === 0 && !crash.headline.includes("SAN:") ? access.frames[0] : undefined;

  const located = raw.flatMap((frame) => {
    const [symbol, ...alike] = symbols.get(symbolOf(frame))?.filter(({ size }) => size === (frame.size ?? size)) ?? [];
    if (!symbol || alike.length > 0) return [];
    // Any other frame holds a return address, which may already belong to the next line.
    const offset = Math.max(0, (frame.offset ?? 0) - (frame === running ? 0 : 1));
    return { frame, address: symbol.address + BigInt(offset) };
  });
  // Small functions keep their size from build to build, so a few matches prove nothing.
  if (located.length < raw.length * 0.7) {
    notes.push(
      `${vmlinux} is not the build that crashed, and was ignored: only ${located.length} of ${raw.length} frames have the same size in it.`,
    );
    return crash;
  }
  if (located.length < raw.length) {
    notes.push(
      `${counted(raw.length - located.length, "frame")} got no line: ${vmlinux} has no one function of that name and size.`,
    );
  }

  const places = await readSourcePlaces(
    vmlinux,
    located.map(({ address }) => address),
    signal,
  );
  if (raw.length > 0 && places.every((found) => found.length === 0)) {
    notes.push(`${vmlinux} has no line information. Build it with CONFIG_DEBUG_INFO.`);
  }
  const placesOf = new Map(located.map(({ frame }, index) => [frame, places[index] ?? []]));
  const expand = (frame: Frame): Frame[] => {
    const found = placesOf.get(frame) ?? [];
    const own = found.at(-1);
    if (!own) return [frame];
    return [
      ...found.slice(0, -1).map((place) => ({ ...place, inlined: true })),
      { ...frame, file: own.file, line: own.line },
    ];
  };
  const stacks = crash.stacks.map((stack): Stack => {
    const frames = stack.frames.flatMap(expand);
    const first = firstOwnFrame(frames, false);
    return { ...stack, machinery: [...stack.machinery, ...frames.slice(0, first)], frames: frames.slice(first) };
  });
  const frames = stacks.find(({ role }) => role === "access")?.frames ?? [];
  const name = frames[0]?.function ?? null;
  const title = crash.title.replace(` in ${crash.function}`, () => ` in ${name}`);
  return { ...crash, title, stacks, frames, function: name };
}
