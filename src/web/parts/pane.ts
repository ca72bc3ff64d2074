import { type RefObject, useLayoutEffect, useRef } from "react";
import { reveal } from "../browser/places.js";

/** The attributes of a list that scrolls by itself, and keeps its current row in view. `current` stands for that row. */
export function usePane(name: string, current: unknown): { ref: RefObject<HTMLElement | null>; "data-scroll": string } {
  const ref = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another row is then marked as current
  useLayoutEffect(() => reveal(ref.current?.querySelector("[aria-current=true]"), "anywhere"), [current]);
  return { ref, "data-scroll": name };
}
