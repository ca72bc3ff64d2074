import type { ReactNode } from "react";
import { nameOf, type Pages, useRevisions } from "../api.js";
import { Linked } from "./linked.js";
import { Empty, Loaded } from "./states.js";

export function Notes({ notes }: { notes: string[] }): ReactNode {
  return [...new Set(notes)].map((note) => (
    <p key={note} className="note">
      <Linked text={note} />
    </p>
  ));
}

/** The revision that an answer came from. */
export function AsOf({ repo, commit }: { repo: string; commit: string }): ReactNode {
  const revision = useRevisions().data?.find((known) => known.repo === repo && known.commit === commit);
  const name = revision && nameOf(revision);
  return (
    <span className="as-of">
      {repo} at {name && !commit.startsWith(name) && `${name} `}
      <span className="mono">{commit.slice(0, 12)}</span>
    </span>
  );
}

interface Page {
  repo: string;
  commit: string;
  notes: string[];
  results: unknown[];
}

interface ResultsProps<Answer extends Page> {
  pages: Pages<Answer>;
  nothing: string;
  children(results: Answer["results"][number][]): ReactNode;
}

/** A list that grows a page at a time, with its notes and its revision. */
export function Results<Answer extends Page>({ pages, nothing, children }: ResultsProps<Answer>): ReactNode {
  return (
    <Loaded query={pages}>
      {(data) => {
        const results = data.pages.flatMap((page) => page.results);
        const { repo, commit } = data.pages[0] as Answer;
        return (
          <>
            <Notes notes={data.pages.flatMap((page) => page.notes)} />
            {results.length > 0 ? children(results) : <Empty title={nothing} />}
            <p className="after-list">
              <More pages={pages} />
              <AsOf repo={repo} commit={commit} />
            </p>
          </>
        );
      }}
    </Loaded>
  );
}

export function More<Answer>({ pages }: { pages: Pages<Answer> }): ReactNode {
  return (
    pages.hasNextPage && (
      <>
        <button type="button" data-row disabled={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
          {pages.isFetchingNextPage ? "Loading" : "Show more"}
        </button>
        {pages.error && <span role="alert">{pages.error.message}</span>}
      </>
    )
  );
}
