import { posix } from "node:path";
import { CallerError } from "../../contract/errors.js";

interface Page<Hit> {
  results: Hit[];
  next: string | null;
  notes: string[];
}

/** A filter for each ring, from the nearest files to the whole tree. Each leaves out the rings before it. */
export function ringsAround(openFiles: string[], crashFiles: string[]): string[][] {
  const folders = [...crashFiles.slice(0, 2), ...openFiles.slice(0, 2)].map((path) => posix.dirname(path));
  const rings: string[][] = [];
  const inner = new Set<string>();
  const excluded = (): string[] => [...inner].map((path) => `!${path}`);
  for (const paths of [openFiles.slice(0, 20), crashFiles, folders.filter((folder) => folder !== ".")]) {
    const fresh = [...new Set(paths)].filter((path) => !inner.has(path));
    if (fresh.length > 0) rings.push([...fresh, ...excluded()]);
    for (const path of fresh) inner.add(path);
  }
  return [...rings, excluded()];
}

interface Position {
  rings: string[][];
  cursor: string | undefined;
  seen: string[];
}

/** Pages through one search, ring by ring. The rings move as files are opened, so a cursor stands for a saved position. */
export class WideningSearch {
  private readonly positions = new Map<string, Position>();

  start(rings: string[][], cursor: string | undefined): Position {
    const position = cursor === undefined ? { rings, cursor, seen: [] } : this.positions.get(cursor);
    if (position) return position;
    throw new CallerError("bad-input", "That cursor is unknown.", "Pass the one that the page before gave.");
  }

  async page<Hit>(
    from: Position,
    limit: number,
    keyOf: (hit: Hit) => string,
    search: (page: { path: string[] | undefined; limit: number; cursor: string | undefined }) => Promise<Page<Hit>>,
  ): Promise<Page<Hit>> {
    let { rings, cursor } = from;
    const seen = new Set(from.seen);
    const results: Hit[] = [];
    const notes = new Set<string>();
    // With a full page, one more hit is sought only to learn whether there is a next page.
    for (let [ring] = rings; ring && !(cursor && results.length === limit); [ring] = rings) {
      const room = limit - results.length;
      const page = await search({ path: ring.length > 0 ? ring : undefined, limit: room || 1, cursor });
      if (room === 0 && page.results.length > 0) break;
      for (const hit of page.results.filter((found) => !seen.has(keyOf(found)))) {
        results.push(hit);
        seen.add(keyOf(hit));
      }
      if (page.results.length > 0 || rings.length === 1) for (const note of page.notes) notes.add(note);
      cursor = page.next ?? undefined;
      if (!cursor) rings = rings.slice(1);
    }
    const next = rings.length > 0 ? `page-${this.positions.size + 1}` : null;
    if (next) this.positions.set(next, { rings, cursor, seen: [...seen] });
    return { results, next, notes: [...notes] };
  }
}
