import type { Crash, Frame, Stack } from "../contract/crash.js";
import { firstOwnFrame } from "../parse/report/machinery.js";
import type { SourcePlace } from "./binutils.js";

export type Place = SourcePlace & { path: string };

/** Adds source lines and inlined frames to a crash's stacks, which may change its top function and its title. */
export function withPlaces(crash: Crash, places: Map<Frame, Place[]>): Crash {
  function expand(frame: Frame): Frame[] {
    const found = places.get(frame) ?? [];
    const own = found.at(-1);
    if (!own) return [frame.file ? { ...frame, path: frame.path ?? frame.file } : frame];
    const inlined = found
      .slice(0, -1)
      .map((place) => ({ ...place, ...(frame.module && { module: frame.module }), inlined: true }));
    return [...inlined, { ...frame, file: own.file, path: own.path, line: own.line }];
  }
  const stacks = crash.stacks.map((stack): Stack => {
    const frames = stack.frames.flatMap(expand);
    const first = frames.length > stack.frames.length ? firstOwnFrame(frames, false) : 0;
    return {
      ...stack,
      machinery: [...stack.machinery.flatMap(expand), ...frames.slice(0, first)],
      frames: frames.slice(first),
    };
  });
  const frames = stacks.find(({ role }) => role === "access")?.frames ?? [];
  const name = frames[0]?.function ?? null;
  const title = crash.title.replace(` in ${crash.function}`, () => ` in ${name}`);
  return { ...crash, title, stacks, frames, function: name };
}
