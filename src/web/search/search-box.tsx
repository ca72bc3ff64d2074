import type { ReactNode, SubmitEvent } from "react";
import { useLocation } from "wouter";
import { mainScroller } from "../browser/places.js";
import { useParameters, useScope } from "../navigation.js";
import { useField } from "../parts/controls.js";
import { jumpFor } from "./jump.js";
import { guessKind, searchUrl } from "./search-kinds.js";

/** The search view's filters belong to this form too, so that whatever submits it applies them all. */
export const SEARCH_FORM = "search-form";

export function SearchBox(): ReactNode {
  const [path, navigate] = useLocation();
  const parameters = useParameters();
  const scope = useScope();
  const field = useField(path === "/symbol" ? parameters.name : parameters.q);
  const chosenKind = path === "/search" && parameters.in !== "symbols" ? parameters.in : undefined;

  async function submit(event: SubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const { q: text = "", ...filters } = Object.fromEntries(new FormData(event.currentTarget)) as Record<
      string,
      string
    >;
    const isInBox = document.activeElement?.id === "search";
    if (isInBox) mainScroller()?.focus({ preventScroll: true });
    const from = location.href;
    const jump = isInBox ? await jumpFor(text, scope, chosenKind !== undefined) : undefined;
    // Do nothing if the user navigated away while the request was pending.
    if (location.href !== from) return;
    navigate(jump ?? searchUrl(chosenKind ?? guessKind(text), text, { ...scope, ...filters }));
  }

  return (
    <search>
      <form id={SEARCH_FORM} onSubmit={submit}>
        <input
          id="search"
          name="q"
          type="search"
          {...field}
          placeholder="Search, or go to a hash, a file or path:line"
          aria-label="Search"
          autoComplete="off"
          spellCheck={false}
        />
        <kbd>/</kbd>
        <button type="submit" hidden />
      </form>
    </search>
  );
}
