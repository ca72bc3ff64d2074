import { type RefObject, useLayoutEffect, useRef } from "react";
import { reveal } from "../browser/places.js";

/** Props for a scrolling pane that keeps its current row in view. It scrolls to that row whenever `current` changes. */
export function usePane(name: string, current: unknown): { ref: RefObject<HTMLElement | null>; "data-scroll": string } {
  const ref = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another row is then marked as current
  useLayoutEffect(() => reveal(ref.current?.querySelector("[aria-current=true]"), "anywhere"), [current]);
  return { ref, "data-scroll": name };
}
