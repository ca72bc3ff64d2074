import { type Parameters, urlOf } from "../navigation.js";

export const SEARCH_KINDS = { symbols: "Symbols", code: "Code", commits: "Commits", meaning: "Commits by meaning" };

/** A symbol has a page of its own, so the search for one leads straight there. */
export function searchUrl(kind: string, text: string | undefined, rest: Parameters): string {
  const { repo, rev, commit } = rest;
  if (kind === "symbols" && text) return urlOf("/symbol", { name: text.trim(), repo, rev, commit });
  return urlOf("/search", { ...rest, q: text, in: kind });
}

/** Guesses the kind of search from the text, for when the user has chosen none. */
export const guessKind = (text: string): string =>
  /^((struct|enum|union) )?[\w.]*$/.test(text.trim()) ? "symbols" : "code";
