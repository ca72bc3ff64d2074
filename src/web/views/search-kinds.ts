import { type Parameters, urlOf } from "../navigation.js";

export const SEARCH_KINDS = { symbols: "Symbols", code: "Code", commits: "Commits", meaning: "Commits by meaning" };

/** A symbol has a page of its own, so the search for one leads straight there. */
export function searchUrl(kind: string, text: string | undefined, rest: Parameters): string {
  const { repo, rev } = rest;
  if (kind === "symbols" && text) return urlOf("/symbol", { name: text.trim(), repo, rev });
  return urlOf("/search", { ...rest, q: text, in: kind });
}

/** Where text leads when no kind of search is chosen: to a commit, a file, a symbol or a frame, or else to the code. */
export function guessedUrl(text: string, scope: Parameters): string {
  const word = text.trim();
  if (/^(?=.*\d)[0-9a-f]{7,40}$/.test(word)) return urlOf("/commit", { sha: word, ...scope });
  const [, path, line] = /^([\w./-]+\.(?:[chS]|rs))(?::(\d+))?$/.exec(word) ?? [];
  if (path && (line || path.includes("/"))) return urlOf("/file", { path, line, ...scope });
  const isName = /^((struct|enum|union) )?[\w.]+(\+0x[\da-f]+\/0x[\da-f]+( \[\w+\])?)?$/.test(word);
  return searchUrl(isName ? "symbols" : "code", text, scope);
}
