import { stemmer } from "stemmer";
import type { CommitDocument } from "../../contract/history-facts.js";

const MOST_NAMES = 20;
const BODY_CHARACTERS = 2000;
const TRAILER = /^[ \t]*(?:[\w-]+-(?:by|at|id)|cc|fixes|link|closes|bugzilla id|coverity issue):.*\n?/gim;
const STOP_WORDS = new Set(
  "a an and are as at be but by for from has have if in into is it its of on or so that the this to was we when which will with".split(
    " ",
  ),
);

export function describeCommit(
  subject: string,
  message: string,
  changes: readonly { path: string; functions: readonly string[] }[],
): CommitDocument {
  const bodyStart = message.indexOf("\n\n");
  const few = changes.slice(0, MOST_NAMES);
  return {
    subject,
    body:
      bodyStart < 0
        ? ""
        : message
            .slice(bodyStart, bodyStart + BODY_CHARACTERS)
            .replace(TRAILER, "")
            .trim(),
    paths: [...new Set(few.map(({ path }) => path))],
    functions: [...new Set(few.flatMap(({ functions }) => functions))].filter(Boolean).slice(0, MOST_NAMES),
  };
}

const termsByToken = new Map<string, string[]>();

/** The search terms of a token: the stems of its parts between underscores, and an identifier as a whole. */
function termsOfToken(token: string): string[] {
  let terms = termsByToken.get(token);
  if (!terms) {
    const parts = token.split("_").filter((part) => part.length > 1 && !STOP_WORDS.has(part));
    terms = [...parts.map(stemmer), ...(token.includes("_") ? [token] : [])];
    if (termsByToken.size > 100_000) termsByToken.clear();
    termsByToken.set(token, terms);
  }
  return terms;
}

export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const token of text.toLowerCase().match(/[\p{L}\d_]{2,64}/gu) ?? []) terms.push(...termsOfToken(token));
  return terms;
}

/** The subject counts twice. */
export function termsOfCommit({ subject, body, paths, functions }: CommitDocument): string[] {
  return termsOf([subject, subject, body, ...paths, ...functions].join(" "));
}
