// Browsers restore the scroll position only of the document. This module restores it for each element marked
// `data-scroll`, and refocuses the link that had the focus.
import { useLayoutEffect } from "react";
import { beforeLeaving, recall, remember, useEntry } from "./history-entry.js";

interface Place {
  offsets: Record<string, number>;
  link: { href: string; nth: number } | undefined;
}

/** The position to restore. Answers arrive one by one, so it is reapplied after each until the user does something. */
let sought = recall<Place>("place");

const scrollers = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("[data-scroll]")];
const linksTo = (href: string): HTMLElement[] => [
  ...document.querySelectorAll<HTMLElement>(`main a[href="${CSS.escape(href)}"]`),
];

/** The element that the keyboard scrolls: the source pane if the view has one, or else `main`. */
export const mainScroller = (): HTMLElement | null =>
  document.querySelector("[data-scroll=source]") ?? document.querySelector("main");

function currentPlace(): Place {
  const focused = document.activeElement as HTMLElement | null;
  const href = focused?.getAttribute("href");
  return {
    offsets: Object.fromEntries(scrollers().map(({ dataset, scrollTop }) => [dataset.scroll, scrollTop])),
    link: focused && href ? { href, nth: linksTo(href).indexOf(focused) } : undefined,
  };
}

function restore(): void {
  for (const scroller of sought ? scrollers() : []) {
    scroller.scrollTop = sought?.offsets[scroller.dataset.scroll ?? ""] ?? scroller.scrollTop;
  }
  const isAdrift = document.activeElement?.matches("body, main") ?? true;
  const link = sought?.link && linksTo(sought.link.href)[sought.link.nth];
  (link ?? (isAdrift ? mainScroller() : null))?.focus({ preventScroll: true });
}

function arrive(): void {
  sought = recall<Place>("place");
  if (!sought) document.querySelector("main")?.scrollTo(0, 0);
}

function stopSeeking(): void {
  sought = undefined;
}

history.scrollRestoration = "manual";
beforeLeaving(() => remember("place", sought ?? currentPlace()));
for (const type of ["pushState", "popstate"]) addEventListener(type, arrive);
for (const type of ["wheel", "keydown", "pointerdown", "replaceState"]) {
  addEventListener(type, stopSeeking, { capture: true, passive: true });
}
new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });

/** Restores the position after a navigation that adds and removes no element, which the MutationObserver misses. */
export function usePlaces(): void {
  // biome-ignore lint/correctness/useExhaustiveDependencies: each entry has its own place
  useLayoutEffect(restore, [useEntry()]);
}

/** Scrolls the element's own pane to it. `scrollIntoView` would also move the page around that pane. */
export function reveal(element: Element | null | undefined, where: "middle" | "anywhere"): void {
  const pane = element?.closest("[data-scroll]");
  if (!element || !pane) return;
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (where === "anywhere" && inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
}
