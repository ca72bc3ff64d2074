import { QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { createClient } from "../contract/client.js";
import type { ServerSettings } from "../contract/operations/serving.js";
import type { QueryName, QueryOutput, QueryRequest } from "../contract/queries.js";
import { useScope } from "./navigation.js";

const TOKEN_KEY = "faultline-token";

export const client = createClient({ baseUrl: location.origin, token: localStorage.getItem(TOKEN_KEY) ?? undefined });

export const hasToken = (): boolean => localStorage.getItem(TOKEN_KEY) !== null;

export function rememberToken(token: string | undefined): void {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
  location.reload();
}

export const answers = new QueryClient({
  defaultOptions: { queries: { retry: false, staleTime: 60_000, refetchOnWindowFocus: false, networkMode: "always" } },
});

/** A query about the revision in view. */
export function useAnswer<Name extends QueryName>(
  name: Name,
  input: QueryRequest<Name>,
  enabled = true,
): UseQueryResult<QueryOutput<Name>> {
  const request = { ...useScope(), ...input };
  return useQuery({
    queryKey: [name, request],
    queryFn: ({ signal }) => client.query(name, request, { signal }),
    enabled,
  });
}

export type PagedName = {
  [Name in QueryName]: QueryOutput<Name> extends { next: string | null } ? Name : never;
}[QueryName];

export type Pages<Page> = ReturnType<typeof useInfiniteQuery<Page>>;

/** The same, for an answer that comes a page at a time. */
export function usePages<Name extends PagedName>(name: Name, input: QueryRequest<Name>): Pages<QueryOutput<Name>> {
  const request = { ...useScope(), ...input };
  return useInfiniteQuery({
    queryKey: ["pages", name, request],
    queryFn: ({ pageParam: cursor, signal }) => client.query(name, { ...request, cursor }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { next: string | null }).next,
  });
}

export type Revision = QueryOutput<"revisions">["results"][number];

export const nameOf = ({ names, commit }: Revision): string =>
  names.find((name) => name !== "HEAD") ?? commit.slice(0, 12);

/** Asked again now and then, so that a tag indexed meanwhile appears by itself. */
export function useRevisions(): UseQueryResult<Revision[]> {
  return useQuery({
    queryKey: ["revisions"],
    queryFn: async () => (await client.query("revisions", {})).results,
    refetchInterval: ({ state }) => state.data !== undefined && 10_000,
  });
}

export function useSettings(): UseQueryResult<ServerSettings> {
  return useQuery({ queryKey: ["settings"], queryFn: () => client.settings(), staleTime: 0 });
}
