import { type Chunk, chunkBytes, readChunk } from "../../data/index/code/reader.js";
import type { Database } from "../../data/index/database.js";
import type { LineMatcher } from "./line-matcher.js";

export interface FoundLine {
  path: string;
  line: number;
  text: string;
}

export function scanChunks(database: Database, matcher: LineMatcher, chunks: Chunk[], most: number): FoundLine[] {
  const read = chunks.flatMap(({ id, path, text }) => {
    if (text !== undefined) return { path, firstLine: 1, text };
    const bytes = chunkBytes(database, id);
    return matcher.mayMatch(bytes) ? { path, ...readChunk(database, id, bytes) } : [];
  });
  if (read.length === 0) return [];
  const matches = matcher.match(
    read.map(({ text }) => text),
    most,
  );
  const found = read.flatMap(({ path, firstLine }, at) =>
    (matches[at] ?? []).map(({ index, text }) => ({ path, line: firstLine + index, text })),
  );
  // The lines are cloned because a slice of a string would keep the whole chunk in memory.
  return structuredClone(found.slice(0, most));
}
