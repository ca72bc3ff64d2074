import { Component, type ReactNode } from "react";
import { FaultlineError } from "../../contract/errors.js";
import { Prose } from "./linked.js";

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
      <strong>
        <Prose text={known ? error.problem : error.message} />
      </strong>{" "}
      {known && <Prose text={error.remedy} />}
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

/** A warning that a polling view shows while its last request has failed. */
export function Outage({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <p className="note" role="alert">
        <Prose text={error instanceof FaultlineError ? error.problem : error.message} /> What is shown may be out of
        date. The page keeps trying, and catches up by itself.
      </p>
    )
  );
}

/** An error boundary, so that a view that fails to render does not blank the whole page. */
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
