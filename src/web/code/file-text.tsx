import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { amount, counted } from "../../contract/wording.js";
import { useChangedUrl } from "../navigation.js";
import { Notes } from "../parts/answers.js";
import { type Mark, Source } from "../parts/source.js";

/** A long file is shown three blocks of this many lines at a time: the chosen line's block and one on each side. */
const STEP_LINES = 800;

export interface LineRange {
  first: number;
  last: number;
}

/** Reads `10` or `10-20`. */
export function readRange(text = ""): LineRange | undefined {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const ends = [Number(first), Number(last)];
  return first === undefined ? undefined : { first: Math.min(...ends), last: Math.max(...ends) };
}

export function windowAround(range: LineRange | undefined, lineCount: number): { start: number; limit: number } {
  const line = Math.min(range?.first ?? 1, lineCount);
  return { start: Math.max(0, Math.floor(line / STEP_LINES) - 1) * STEP_LINES + 1, limit: 3 * STEP_LINES };
}

interface FileTextProps extends Pick<QueryOutput<"lines">, "path" | "results" | "notes"> {
  lineCount: number;
  range: LineRange | undefined;
  /** The commit that the file was read from, if not the revision being viewed. */
  sha?: string;
  /** Says which version of the file this is. */
  children: ReactNode;
}

export function FileText({ path, results, notes, lineCount, range, sha, children }: FileTextProps): ReactNode {
  const changed = useChangedUrl();
  const [first = 1, last = 0] = [results[0]?.line, results.at(-1)?.line];
  const marks = results.flatMap(({ line }): Mark[] =>
    range && line >= range.first && line <= range.last ? [{ line, tone: "chosen" }] : [],
  );
  const absent = range && lineCount > 0 && [range.first, range.last].find((line) => line < 1 || line > lineCount);
  const overrun =
    typeof absent === "number" ? [`There is no line ${absent}: ${path} has ${counted(lineCount, "line")}.`] : [];
  const later = last < lineCount && <Link href={changed({ line: last + 1 })}>Later lines</Link>;
  return (
    <>
      <header className="card-heading">
        <h1 className="mono">{path}</h1>
        {first > 1 && <Link href={changed({ line: first - 1 })}>Earlier lines</Link>}
        {later}
        <span className="push">{children}</span>
      </header>
      <Notes notes={[...notes, ...overrun]} />
      {results.length > 0 && (
        <Source
          path={path}
          sha={sha}
          text={results.map(({ text }) => text).join("\n")}
          firstLine={first}
          marks={marks}
          showLine={range && Math.min(range.first, lineCount)}
          fillsPane
        >
          {later && (
            <p className="source-foot">
              This is line {amount(last)} of {amount(lineCount)}. {later}
            </p>
          )}
        </Source>
      )}
    </>
  );
}
