import type { Frame, Stack } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";

/** Identifies a function in the tree by name and file, since several functions may share a name. */
export interface Home {
  name: string;
  path: string;
  line?: number | undefined;
}

/** The function whose source is shown. Its `key` is kept in the URL. */
export interface Selection {
  key: string;
  name: string;
  /** The definition that triage resolved the function to. */
  home: Home | undefined;
  /** Why triage found the function in no file. If this is set, any function with the same name is a different one. */
  absence?: string | undefined;
  /** Chosen from the suspects, and not from a stack. */
  isSuspect?: boolean;
  /** The function's frame on a stack, if it has one. `inner` is the frame that it called. */
  place: { stack: Stack; frame: Frame; inner: Frame | undefined } | undefined;
}

/** A suspect's key in the URL. Its rank would not do, since ranks change as more is indexed. */
export const suspectKey = ({ name, path }: Home): string => `${name}@${path}`;

export const isSame = (one: Home | undefined, other: Home): boolean =>
  one?.name === other.name && one.path === other.path;

/** Every frame of every stack, in order. */
export function framesOf({ crash, boundFrames = [], missingFrames }: Triage): Selection[] {
  return crash.stacks.flatMap((stack, stackIndex) =>
    stack.frames.map((frame, index) => {
      const home = boundFrames.find((bound) => bound.stack === stackIndex && bound.frame === index);
      return {
        key: `${stackIndex}.${index}`,
        name: frame.function,
        home,
        absence: home ? undefined : missingFrames.find((missing) => missing.function === frame.function)?.reason,
        place: { stack, frame, inner: stack.frames[index - 1] ?? stack.machinery.at(-1) },
      };
    }),
  );
}

function suspectWithKey({ functions }: Triage, key: string): Home | undefined {
  // Links made by release 0.1.0 identify a suspect by its rank, and are still accepted.
  const [, rank] = /^suspect-(\d+)$/.exec(key) ?? [];
  if (rank) return functions[Number(rank) - 1];
  const [, name, path] = /^(.+?)@(.+)$/.exec(key) ?? [];
  return name && path ? (functions.find((home) => isSame(home, { name, path })) ?? { name, path }) : undefined;
}

/** The frame or suspect with this key; failing that, the first frame that the repository has. */
export function selectionOf(triage: Triage, key = ""): Selection | undefined {
  const frames = framesOf(triage);
  const home = suspectWithKey(triage, key);
  if (home) {
    const place = frames.find((frame) => isSame(frame.home, home))?.place;
    return { key: suspectKey(home), name: home.name, home, isSuspect: true, place };
  }
  return frames.find((frame) => frame.key === key) ?? frames.find((frame) => frame.home) ?? frames[0];
}
