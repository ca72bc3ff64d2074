import { type ReactNode, useEffect, useRef } from "react";
import { nameOf, type Pages, useRevisions } from "../api.js";
import { allRows } from "../browser/shortcuts.js";
import { shortHash } from "../navigation.js";
import { Prose } from "./linked.js";
import { Empty, Failed, Loaded } from "./states.js";

export function Notes({ notes }: { notes: string[] }): ReactNode {
  return [...new Set(notes)].map((note) => (
    <p key={note} className="note">
      <Prose text={note} />
    </p>
  ));
}

/** The revision that an answer came from. */
export function AsOf({ repo, commit }: { repo: string; commit: string }): ReactNode {
  const revision = useRevisions().data?.find((known) => known.repo === repo && known.commit.startsWith(commit));
  const name = revision && nameOf(revision);
  return (
    <span className="as-of">
      {repo} at {name && !name.startsWith(shortHash(commit)) && `${name} `}
      <span className="mono">{shortHash(commit)}</span>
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

/** Gets the next page, and hands the focus to its first row. */
export function More<Answer>({ pages }: { pages: Pages<Answer> }): ReactNode {
  const { data, hasNextPage, isFetchingNextPage, error, fetchNextPage } = pages;
  const earlierRows = useRef<Set<HTMLElement>>(undefined);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the new rows are drawn when the data changes
  useEffect(() => {
    const earlier = earlierRows.current;
    earlierRows.current = undefined;
    if (earlier)
      allRows()
        .find((row) => !earlier.has(row))
        ?.focus();
  }, [data]);

  function showMore(): void {
    earlierRows.current = new Set(allRows());
    fetchNextPage({ cancelRefetch: false });
  }

  return (
    hasNextPage && (
      <>
        <button type="button" data-row aria-busy={isFetchingNextPage} onClick={showMore}>
          {isFetchingNextPage ? "Loading" : "Show more"}
        </button>
        {error && <Failed error={error} />}
      </>
    )
  );
}
