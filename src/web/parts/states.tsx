import { Component, type ReactNode } from "react";
import { FaultlineError } from "../../contract/errors.js";
import { type Pages, useRevisions } from "../api.js";
import { nameOf } from "./header.js";
import { Linked } from "./linked.js";

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ children = "Loading" }: { children?: ReactNode }): ReactNode {
  return (
    <div className="loading" role="status">
      {children}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  const known = error instanceof FaultlineError;
  return (
    <div className="failure" role="alert">
      <strong>{known ? error.problem : error.message}</strong> {known && error.remedy}
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Keeps a view that fails to draw from blanking the whole page. */
export class Contained extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failed error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children;
  }
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch(): unknown };
  waiting?: string;
  children(data: Data): ReactNode;
}

export function Loaded<Data>({ query, waiting, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading>{waiting}</Loading>;
}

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
