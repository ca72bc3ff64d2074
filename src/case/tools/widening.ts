import { posix } from "node:path";
import { foreignCursor } from "../../contract/scope.js";

interface Page<Hit> {
  results: Hit[];
  next: string | null;
  notes: string[];
}

/**
 * Path filters ("rings") for a search that widens: the given files, their folders, then the whole tree. Each ring
 * excludes those before it.
 */
export function ringsAround(nearFiles: string[]): string[][] {
  const folders = nearFiles.slice(0, 3).map((path) => posix.dirname(path));
  const rings: string[][] = [];
  const inner = new Set<string>();
  const excluded = (): string[] => [...inner].map((path) => `!${path}`);
  for (const paths of [nearFiles, folders.filter((folder) => folder !== ".")]) {
    const fresh = [...new Set(paths)];
    if (fresh.length > 0) rings.push([...fresh, ...excluded()]);
    for (const path of fresh) inner.add(path);
  }
  return [...rings, excluded()];
}

/** A page of one search, ring by ring. Its cursor is the ring's number and the cursor within that ring. */
export async function widen<Hit, Answer extends Page<Hit>>(
  rings: string[][],
  { limit, cursor: given = "0:" }: { limit: number; cursor?: string | undefined },
  keyOf: (hit: Hit) => string,
  search: (page: { path: string[] | undefined; limit: number; cursor: string | undefined }) => Promise<Answer>,
): Promise<Answer> {
  const [, number, within] = /^(\d):(.*)$/.exec(given) ?? [];
  let [ring, cursor] = [Number(number), within || undefined];
  if (!rings[ring]) throw foreignCursor();
  const found = new Map<string, Hit>();
  for (;;) {
    const room = limit - found.size;
    // With a full page, one more hit is sought only to learn whether there is a next page.
    const page = await search({ path: rings[ring]?.length ? rings[ring] : undefined, limit: room || 1, cursor });
    const isFull = room === 0 && page.results.length > 0;
    if (!isFull) {
      for (const hit of page.results) found.set(keyOf(hit), hit);
      cursor = page.next ?? undefined;
      if (!cursor) ring++;
    }
    if (isFull || ring === rings.length || (cursor && found.size === limit)) {
      return { ...page, results: [...found.values()], next: ring < rings.length ? `${ring}:${cursor ?? ""}` : null };
    }
  }
}
