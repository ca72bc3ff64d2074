import { type ReactNode, useMemo } from "react";
import {
  Decoration,
  Diff,
  Hunk,
  type HunkData,
  markEdits,
  parseDiff,
  type TokenizeOptions,
  tokenize,
} from "react-diff-view";
import { highlight } from "./highlight.js";

/** Adapts `highlight` to the refractor package's interface, which the diff library expects. */
const highlighter = {
  highlight: (text: string, path: string) =>
    highlight(text, path).flatMap((tokens) => [
      ...tokens.map(({ types, content }) => ({
        type: "element",
        tagName: "span",
        properties: { className: types },
        children: [{ type: "text", value: content }],
      })),
      { type: "text", value: "\n" },
    ]),
};

export function FileDiff({ path, heading, hunks }: { path: string; heading: ReactNode; hunks: HunkData[] }): ReactNode {
  const tokens = useMemo(() => {
    const enhancers = [markEdits(hunks, { type: "line" })];
    return tokenize(hunks, { highlight: true, refractor: highlighter, language: path, enhancers } as TokenizeOptions);
  }, [hunks, path]);
  return (
    <section className="card">
      <header className="card-heading">{heading}</header>
      <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens}>
        {(shown) =>
          shown.flatMap((hunk, index) => [
            <Decoration key={`heading ${index}`}>{hunk.content}</Decoration>,
            <Hunk key={index} hunk={hunk} />,
          ])
        }
      </Diff>
    </section>
  );
}

/** Renders a unified diff in git's format. */
export function Patch({ diff }: { diff: string }): ReactNode {
  const files = useMemo(() => parseDiff(diff), [diff]);
  return files.map(({ oldPath, newPath, type, hunks }) => {
    const path = type === "delete" ? oldPath : newPath;
    return <FileDiff key={path} path={path} heading={<span className="mono">{path}</span>} hunks={hunks} />;
  });
}
