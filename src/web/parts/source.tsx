import type { Token } from "prism-react-renderer";
import { type MouseEvent, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import { useLocation } from "wouter";
import { reveal } from "../browser/places.js";
import { useUrl } from "../navigation.js";
import { highlight } from "./highlight.js";

export interface Mark {
  line: number;
  tone: "fault" | "suspect" | "chosen";
  /** The words to put beside the line. */
  label?: string | undefined;
}

export interface SourceProps {
  path: string;
  /** The commit that the text was read from, if not the revision being viewed. */
  sha?: string | undefined;
  text: string;
  firstLine: number;
  /** If a line has several marks, the last is shown. */
  marks?: Mark[];
  /** The line to scroll into view. */
  showLine?: number | undefined;
  /** True if this is the view's main pane, which has its own scrollbar. */
  fillsPane?: boolean;
  /** Rendered below the last line. */
  children?: ReactNode;
}

const NOT_A_NAME = ["comment", "string", "char", "keyword", "number", "directive"];

/** Numbered, highlighted lines in which every name leads to its definition. */
export function Source({
  path,
  sha,
  text,
  firstLine,
  marks = [],
  showLine,
  fillsPane,
  children,
}: SourceProps): ReactNode {
  const url = useUrl();
  const [, navigate] = useLocation();
  const element = useRef<HTMLDivElement>(null);
  const lines = useMemo(() => highlight(text, path), [text, path]);
  const markOn = new Map(marks.map((mark) => [mark.line, mark]));

  // biome-ignore lint/correctness/useExhaustiveDependencies: new text moves the marked line
  useLayoutEffect(() => {
    reveal(element.current?.querySelector(`[data-line="${showLine}"]`), "middle");
  }, [showLine, text]);

  // One handler for all links, since a file has tens of thousands.
  function follow(event: MouseEvent): void {
    const href = (event.target as HTMLElement).closest("a")?.getAttribute("href");
    if (!href || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(href);
  }

  function words({ types, content }: Token): ReactNode {
    if (types.some((type) => NOT_A_NAME.includes(type))) return content;
    return content.split(/\b([A-Za-z_]\w+)/).map((part, index) =>
      index % 2 === 0 ? (
        part
      ) : (
        <a key={index} href={url("/symbol", { name: part, file: path })} tabIndex={-1} draggable={false}>
          {part}
        </a>
      ),
    );
  }

  return (
    // biome-ignore lint/a11y: it only routes the clicks, by mouse or key, of the links inside it
    <div className="source" data-scroll={fillsPane ? "source" : undefined} ref={element} onClick={follow} tabIndex={0}>
      <div>
        {lines.map((tokens, index) => {
          const line = firstLine + index;
          const mark = markOn.get(line);
          return (
            <div key={line} data-line={line} className={mark ? `line ${mark.tone}` : "line"}>
              <a className="line-number" href={url("/file", { path, line, sha })} tabIndex={-1}>
                {line}
              </a>
              <code>
                {tokens.map((token, position) => (
                  <span key={position} className={token.types.join(" ")}>
                    {words(token)}
                  </span>
                ))}
              </code>
              {mark?.label && <span className="mark">{mark.label}</span>}
            </div>
          );
        })}
        {children}
      </div>
    </div>
  );
}
