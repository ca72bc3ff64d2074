import type { Frame, Stack } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";

/** The function whose source is shown. Its `key` is kept in the URL. */
export interface Selection {
  key: string;
  name: string;
  /** The file that triage found it in. */
  path: string | undefined;
  /** Why triage found it in no file. A function of the same name is then another one. */
  absence?: string | undefined;
  /** Chosen from the suspects, and not from a stack. */
  isSuspect?: boolean;
  /** Where it stands on a stack, if it does. */
  place: { stack: Stack; frame: Frame; inner: Frame | undefined } | undefined;
}

export const frameKey = (stack: number, frame: number): string => `${stack}.${frame}`;
export const suspectKey = (rank: number): string => `suspect-${rank + 1}`;

/** The frame or suspect with this key; failing that, the frame that crashed. */
export function selectionOf(
  { crash, functions, missingFrames }: Triage,
  key: string | undefined,
): Selection | undefined {
  const frames = crash.stacks.flatMap((stack, stackIndex) =>
    stack.frames.map((frame, index) => ({
      key: frameKey(stackIndex, index),
      name: frame.function,
      path: functions.find(({ name }) => name === frame.function)?.path,
      absence: missingFrames.find((missing) => missing.function === frame.function)?.reason,
      place: { stack, frame, inner: stack.frames[index - 1] ?? stack.machinery.at(-1) },
    })),
  );
  const suspects = functions.map(({ name, path }, rank) => ({
    key: suspectKey(rank),
    name,
    path,
    isSuspect: true,
    place: frames.find((frame) => frame.name === name)?.place,
  }));
  const all = [...frames, ...suspects];
  return all.find((selection) => selection.key === key) ?? all[0];
}
