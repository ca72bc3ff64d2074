import { foreignCursor } from "../contract/scope.js";

export interface PageRequest {
  limit: number;
  cursor?: string | undefined;
}

export interface Page<Item> {
  results: Item[];
  truncated: boolean;
  next: string | null;
}

function offsetOf({ cursor = "0" }: PageRequest): number {
  if (/^\d{1,9}$/.test(cursor)) return Number(cursor);
  throw foreignCursor();
}

/** How many items must be found to fill the page and to know whether another follows. */
export function itemsNeeded(request: PageRequest): number {
  return request.limit === 0 ? Number.POSITIVE_INFINITY : offsetOf(request) + request.limit + 1;
}

/** One page of the items. The iterable is consumed only as far as that page needs. */
export function pageOf<Item>(items: Iterable<Item>, request: PageRequest): Page<Item> {
  const [offset, needed] = [offsetOf(request), itemsNeeded(request)];
  const results: Item[] = [];
  let count = 0;
  for (const item of items) {
    if (++count === needed) return { results, truncated: true, next: String(count - 1) };
    if (count > offset) results.push(item);
  }
  return { results, truncated: false, next: null };
}

export function mapPage<Item, Shown>(page: Page<Item>, show: (item: Item) => Shown): Page<Shown> {
  return { ...page, results: page.results.map(show) };
}
