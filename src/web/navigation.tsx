import { createContext, type ReactNode, useContext, useEffect, useLayoutEffect } from "react";
import { Link } from "wouter";
import { navigate, useLocationProperty } from "wouter/use-browser-location";

export interface ViewScope {
  repo?: string | undefined;
  /** The revision as the user chose it. A branch or the default may later resolve to another commit. */
  rev?: string | undefined;
  /** The commit that `rev` resolved to when the view was opened. It takes precedence over `rev`. */
  commit?: string | undefined;
}

/** The repository and revision for every query and link inside the provider. */
export const ScopeContext = createContext<ViewScope>({});
export const useScope = (): ViewScope => useContext(ScopeContext);

export const shortHash = (sha: string): string => sha.slice(0, 12);

export type Parameters = Record<string, string | number | undefined>;

export function urlOf(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0
    ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : path;
}

/** Makes the URL of another view of the same revision. */
export function useUrl(): (path: string, parameters?: Parameters) => string {
  const scope = useScope();
  return (path, parameters) => urlOf(path, { ...scope, ...parameters });
}

/** The URL's query parameters. The router's own hook decodes twice, which would corrupt a search for `%02x`. */
export function useParameters(): Record<string, string | undefined> {
  const search = useLocationProperty(() => location.search);
  return Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value));
}

/** Makes the URL of this view with some parameters changed. */
export function useChangedUrl(): (changes: Parameters) => string {
  const parameters = useParameters();
  return (changes) => urlOf(location.pathname, { ...parameters, ...changes }) + location.hash;
}

/** Pins its children to one commit, and writes that into the URL, so that a copied link shows the same thing later. */
export function Pinned({ repo, commit: sha, children }: Omit<ViewScope, "rev"> & { children: ReactNode }): ReactNode {
  const inUrl = useParameters();
  const scope = { repo, rev: inUrl.repo === repo ? inUrl.rev : undefined, commit: sha && shortHash(sha) };
  const pinnedUrl = useChangedUrl()(scope);
  const isPinned = inUrl.repo === scope.repo && inUrl.commit === scope.commit;
  useLayoutEffect(() => {
    if (!isPinned) navigate(pinnedUrl, { replace: true });
  }, [isPinned, pinnedUrl]);
  return <ScopeContext value={scope}>{children}</ScopeContext>;
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · Faultline` : "Faultline";
  }, [title]);
}

interface FileLinkProps {
  path: string;
  line?: number | undefined;
  /** The commit to read the file from, if not the revision being viewed. */
  sha?: string | undefined;
  children?: ReactNode;
}

export function FileLink({ path, line, sha, children }: FileLinkProps): ReactNode {
  return (
    <Link href={useUrl()("/file", { path, line, sha })} className="mono">
      {children ?? (line ? `${path}:${line}` : path)}
    </Link>
  );
}

export function SymbolLink({ name, file }: { name: string; file?: string }): ReactNode {
  return (
    <Link href={useUrl()("/symbol", { name, file })} className="mono">
      {name}
    </Link>
  );
}
