import type { Token } from "prism-react-renderer";
import { RE2JS } from "re2js";
import type { ReactNode } from "react";
import { highlight } from "./highlight.js";

type Span = [start: number, end: number];
export type Finder = (text: string) => Span[];

const MOST_MATCHES = 50;
/** Of a longer line, only this much around its first match is shown. */
const LONGEST_LINE = 400;

/**
 * Finds a pattern's matches with re2js. The browser's engine has a different syntax, and could backtrack for minutes.
 */
export function finderOf(pattern: string, ignoreCase = false): Finder {
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch {
    // An invalid pattern highlights nothing. The server reports the error.
    return () => [];
  }
  return (text) => {
    const matcher = compiled.matcher(text);
    const spans: Span[] = [];
    while (spans.length < MOST_MATCHES && matcher.find()) spans.push([matcher.start(), matcher.end()]);
    return spans.filter(([start, end]) => end > start);
  };
}

export const finderOfName = (name: string): Finder => finderOf(`\\b${RE2JS.quote(name)}\\b`);

/** A token's text, with the parts inside `spans` marked. The token starts at `offset` in its line. */
function markedParts({ content }: Token, offset: number, spans: Span[]): ReactNode[] {
  const within = (position: number): number => Math.min(Math.max(position - offset, 0), content.length);
  const cuts = [0, ...spans.flat().map(within), content.length];
  return cuts.slice(1).map((end, index) => {
    const part = content.slice(cuts[index], end);
    return index % 2 === 1 && part ? <mark key={index}>{part}</mark> : part;
  });
}

/** One line, coloured as code of `path`, with what was searched for marked. */
export function MatchedLine({ text, path = "", find }: { text: string; path?: string; find?: Finder }): ReactNode {
  const spans = find?.(text) ?? [];
  const [indent, [first = 0, firstEnd = 0] = []] = [text.search(/\S|$/), spans[0]];
  const start = firstEnd - indent > LONGEST_LINE ? Math.max(indent, first - LONGEST_LINE / 4) : indent;
  const [tokens = []] = highlight(text.slice(start, start + LONGEST_LINE), path);
  let offset = start;
  return (
    <>
      {start > indent && "…"}
      {tokens.map((token, index) => {
        const parts = markedParts(token, offset, spans);
        offset += token.content.length;
        return (
          <span key={index} className={token.types.join(" ")}>
            {parts}
          </span>
        );
      })}
      {text.length > start + LONGEST_LINE && "…"}
    </>
  );
}
