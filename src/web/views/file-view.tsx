import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { useAnswer } from "../api.js";
import { useChangedUrl, useParameters, useTitle } from "../navigation.js";
import { AsOf, Notes } from "../parts/answers.js";
import { Source } from "../parts/source.js";
import { Empty, Loaded } from "../parts/states.js";

/** A long file is shown in overlapping windows: the step that holds the chosen line, and one on each side. */
const STEP_LINES = 800;
const MOST_DEFINITIONS = 2000;

export function FileView(): ReactNode {
  const { path = "", line: lineText } = useParameters();
  const changed = useChangedUrl();
  const line = Math.max(0, Math.floor(Number(lineText))) || undefined;
  const start = Math.max(0, Math.floor((line ?? 1) / STEP_LINES) - 1) * STEP_LINES + 1;
  const lines = useAnswer("lines", { path, start, limit: 3 * STEP_LINES });
  const outline = useAnswer("outline", { path, limit: MOST_DEFINITIONS }).data;
  const list = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these moves the current definition
  useEffect(() => {
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [outline, line, lines.data]);
  useTitle(path);

  return (
    <Loaded query={lines}>
      {({ results, truncated, repo, commit, notes }) => (
        <div className="panes file">
          <nav className="pane outline" aria-label="Definitions" ref={list}>
            <h2>Definitions</h2>
            {outline?.results.map(({ name, kind, startLine, endLine }, index) => (
              <Link
                key={index}
                href={changed({ line: startLine })}
                aria-current={line !== undefined && line >= startLine && line <= endLine}
                className="choice"
                data-row
              >
                <span className="mono">{name}</span> <span className="faint small">{kind}</span>
              </Link>
            ))}
            {outline?.truncated && <p className="faint small">Only the first {MOST_DEFINITIONS} are listed.</p>}
          </nav>
          <section className="pane code">
            <header className="card-heading">
              <h1 className="mono">{path}</h1>
              {start > 1 && <Link href={changed({ line: start - 1 })}>Earlier lines</Link>}
              {truncated && <Link href={changed({ line: start + results.length })}>Later lines</Link>}
              <span className="push">
                <AsOf repo={repo} commit={commit} />
              </span>
            </header>
            <Notes notes={notes} />
            {results.length === 0 && <Empty title="There are no lines here" />}
            {results.length > 0 && (
              <Source
                path={path}
                text={results.map(({ text }) => text).join("\n")}
                firstLine={start}
                marks={line ? [{ line, tone: "chosen" }] : []}
                showLine={line}
              />
            )}
          </section>
        </div>
      )}
    </Loaded>
  );
}
