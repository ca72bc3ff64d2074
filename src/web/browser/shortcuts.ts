import { useEffect } from "react";
import { mainScroller } from "./places.js";

/** PageUp and PageDown scroll by this share of the pane's height, leaving some overlap as the browser does. */
const PAGE_SHARE = 0.875;

export const allRows = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("[data-row]")];

/** `/` goes to the search box; `j` and `k` move among the rows marked `data-row`, which Enter then opens. */
export function useShortcuts(): void {
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const { key } = event;
  const target = event.target as HTMLElement;
  if (target.matches("input, textarea, select")) {
    if (key === "Escape") mainScroller()?.focus({ preventScroll: true });
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "/") {
    event.preventDefault();
    document.querySelector<HTMLInputElement>("#search")?.select();
  } else if (key === "j" || key === "k") {
    moveFrom(target, key === "j" ? 1 : -1);
  } else if (key === "PageDown" || key === "PageUp") {
    const scroller = mainScroller();
    // If the focus is inside the pane, the browser scrolls it by itself.
    if (!scroller || scroller.contains(target)) return;
    event.preventDefault();
    scroller.scrollBy(0, (key === "PageDown" ? 1 : -1) * PAGE_SHARE * scroller.clientHeight);
  }
}

function moveFrom(target: HTMLElement, direction: 1 | -1): void {
  const rows = allRows();
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = rows.filter((row) => target.compareDocumentPosition(row) & side);
  const row = target.matches("a, button, summary") ? beyond.at(direction > 0 ? 0 : -1) : rows[0];
  // A row inside a closed `<details>` cannot take the focus, so open it first.
  const folded = row?.matches("summary") ? null : row?.closest("details");
  if (folded) folded.open = true;
  row?.focus();
}
