import { createContext, type ReactNode, useContext, useEffect } from "react";
import { Link, useSearchParams } from "wouter";
import type { Scope } from "../contract/scope.js";

/** The repository and revision that every query and link below it is about. */
export const ScopeContext = createContext<Scope>({});
export const useScope = (): Scope => useContext(ScopeContext);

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
  return (path, parameters) => urlOf(path, { ...parameters, ...scope });
}

export function useParameters(): Record<string, string | undefined> {
  return Object.fromEntries([...useSearchParams()[0]].filter(([, value]) => value));
}

/** Makes the URL of this view with some parameters changed. */
export function useChangedUrl(): (changes: Parameters) => string {
  const parameters = useParameters();
  return (changes) => urlOf(location.pathname, { ...parameters, ...changes }) + location.hash;
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · Faultline` : "Faultline";
  }, [title]);
}

export function FileLink({ path, line, children }: { path: string; line?: number; children?: ReactNode }): ReactNode {
  return (
    <Link href={useUrl()("/file", { path, line })} className="mono">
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
