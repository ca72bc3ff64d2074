import { type RefObject, useLayoutEffect, useRef } from "react";
import { useLocation, useSearch } from "wouter";

const positions = new Map<string, number>();

/** Browsers do this only for the document: a new view starts at its top, and one seen before is as it was left. */
export function useScrollMemory(): RefObject<HTMLElement | null> {
  const scroller = useRef<HTMLElement>(null);
  const url = `${useLocation()[0]}?${useSearch()}`;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = positions.get(url) ?? 0;
    const remember = (): unknown => positions.set(url, element.scrollTop);
    element.addEventListener("scroll", remember);
    return () => element.removeEventListener("scroll", remember);
  }, [url]);
  return scroller;
}
