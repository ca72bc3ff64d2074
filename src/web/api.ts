import { QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { createClient } from "../contract/client.js";
import type { ServerSettings } from "../contract/operations/serving.js";
import type { QueryName, QueryOutput, QueryRequest } from "../contract/queries.js";
import type { Scope } from "../contract/scope.js";
import { recall, remember } from "./browser/history-entry.js";
import { shortHash, useScope, type ViewScope } from "./navigation.js";

const TOKEN_KEY = "faultline-token";

export const client = createClient({ baseUrl: location.origin, token: localStorage.getItem(TOKEN_KEY) ?? undefined });

export const hasToken = (): boolean => localStorage.getItem(TOKEN_KEY) !== null;

export function rememberToken(token: string | undefined): void {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
  location.reload();
}

// Another tab has changed the token or forgotten it. Reloading also drops all that was read with the old one.
addEventListener("storage", ({ key }) => {
  if (key === TOKEN_KEY || key === null) location.reload();
});

export const answers = new QueryClient({
  defaultOptions: {
    queries: { retry: false, staleTime: 60_000, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const queryScopeOf = ({ repo, rev, commit }: ViewScope): Scope => ({ repo, rev: commit ?? rev });

/** Runs a query against the revision being viewed. */
export function useAnswer<Name extends QueryName>(
  name: Name,
  input: QueryRequest<Name>,
  enabled = true,
): UseQueryResult<QueryOutput<Name>> {
  const request = { ...queryScopeOf(useScope()), ...input };
  return useQuery({
    queryKey: [name, request],
    async queryFn({ signal }) {
      const answer = await client.query(name, request, { signal });
      // Cache the answer under its commit too, so that a view that then pins this commit need not refetch.
      const { commit } = answer as { commit?: string };
      if (commit) answers.setQueryData<unknown>([name, { ...request, rev: shortHash(commit) }], answer);
      return answer;
    },
    enabled,
  });
}

export type PagedName = {
  [Name in QueryName]: QueryOutput<Name> extends { next: string | null } ? Name : never;
}[QueryName];

export type Pages<Page> = ReturnType<typeof useInfiniteQuery<Page>>;

/** Like `useAnswer`, for a paged answer. After a reload it fetches as many pages as were shown before. */
export function usePages<Name extends PagedName>(name: Name, input: QueryRequest<Name>): Pages<QueryOutput<Name>> {
  const request = { ...queryScopeOf(useScope()), ...input };
  const pages = useInfiniteQuery({
    queryKey: ["pages", name, request],
    queryFn: ({ pageParam: cursor, signal }) => client.query(name, { ...request, cursor }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { next: string | null }).next,
  });
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = pages;
  useEffect(() => {
    if (!data || isFetching) return;
    const had = recall<number>(`pages ${name}`) ?? 1;
    if (data.pages.length > had) remember(`pages ${name}`, data.pages.length);
    else if (data.pages.length < had && hasNextPage && !isError) fetchNextPage();
  }, [name, data, hasNextPage, isFetching, isError, fetchNextPage]);
  return pages;
}

/** A paged list that other processes change, so it is fetched again every `everyMs`. */
export function usePolledPages<Page extends { next: string | null }>(
  key: string,
  fetchPage: (cursor: string | undefined) => Promise<Page>,
  everyMs: number,
): Pages<Page> {
  return useInfiniteQuery<Page>({
    queryKey: [key],
    queryFn: ({ pageParam }) => fetchPage(pageParam as string | undefined),
    initialPageParam: undefined,
    getNextPageParam: ({ next }) => next,
    refetchInterval: everyMs,
    staleTime: 0,
  });
}

export type Revision = QueryOutput<"revisions">["results"][number];

export const nameOf = ({ names, commit }: Revision): string =>
  names.find((name) => name !== "HEAD") ?? shortHash(commit);

/** The indexed revisions. They are polled, so that a newly indexed tag appears without a reload. */
export function useRevisions(): UseQueryResult<Revision[]> {
  return useQuery({
    queryKey: ["revisions"],
    queryFn: async () => (await client.query("revisions", {})).results,
    refetchInterval: ({ state }) => state.data !== undefined && 10_000,
  });
}

/** The targets and the model that the server has for the repository in view. */
export function useRepoSettings(): { settings: ServerSettings["repos"][number] | undefined; error: Error | null } {
  const { repo } = useScope();
  const { data, error } = useQuery({ queryKey: ["settings"], queryFn: () => client.settings(), staleTime: 0 });
  return { settings: data?.repos.find(({ name }) => name === repo), error };
}
