import { useEffect } from "react";

/** `/` goes to the search box; `j` and `k` move among the rows marked `data-row`, which Enter then opens. */
export function useShortcuts(): void {
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (target.matches("input, textarea, select")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector<HTMLInputElement>("#search")?.select();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
    const position = rows.indexOf(target);
    rows[position < 0 ? 0 : position + (event.key === "j" ? 1 : -1)]?.focus();
  }
}
