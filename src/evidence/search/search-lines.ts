import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Chunk, RevisionCode } from "../../data/index/code/reader.js";
import { LineMatcher, type PatternRequest } from "./line-matcher.js";
import { type FoundLine, scanChunks } from "./scan-chunks.js";
import type { ScanSetup } from "./scan-worker.js";

/** Chunks per slice; the largest is about 3 MB of text. Slices start small, since the first often fills a page. */
const [SMALLEST_SLICE, LARGEST_SLICE] = [32, 256];
/** Above this many matches in a slice, output is the bottleneck, so large slices and threads would only cost memory. */
const DENSE_MATCHES = 3000;
/** Starting threads pays only for a scan that has already gone on this long. */
const SINGLE_THREAD_MILLISECONDS = 150;

export interface LineSearch extends PatternRequest {
  inPath?: ((path: string) => boolean) | undefined;
  /** Stop after this many lines. */
  most: number;
  signal?: AbortSignal | undefined;
  oneThread?: boolean | undefined;
}

/** The matching lines of a revision, in path order, a few at a time. */
export async function* searchLines(code: RevisionCode, search: LineSearch): AsyncGenerator<FoundLine[]> {
  const matcher = new LineMatcher(search);
  let isDense = false;
  const slices = slicesOf(code.chunksMeeting(matcher.requirement), search.inPath, () => isDense);
  let { most } = search;
  let started: number | undefined;
  for (let slice = slices.next(); !slice.done; slice = slices.next()) {
    started ??= performance.now();
    const lines = scanChunks(code.database, matcher, slice.value, most);
    yield lines;
    isDense = lines.length > DENSE_MATCHES;
    most -= lines.length;
    if (most <= 0) return;
    // Yield, because native buffers are freed and a deadline is noticed only between turns of the event loop.
    await yieldToEvents();
    search.signal?.throwIfAborted();
    if (isDense) started = undefined;
    if (search.oneThread || started === undefined || performance.now() - started < SINGLE_THREAD_MILLISECONDS) continue;
    for await (const more of scanOnAllCores(code, slices, { ...search, most })) {
      isDense = more.length > DENSE_MATCHES;
      yield more;
    }
    return;
  }
}

function* slicesOf(chunks: Iterable<Chunk>, inPath: LineSearch["inPath"], isDense: () => boolean): Generator<Chunk[]> {
  let slice: Chunk[] = [];
  let size = SMALLEST_SLICE;
  for (const chunk of chunks) {
    if (inPath && !inPath(chunk.path)) continue;
    if (slice.push(chunk) < size) continue;
    yield slice;
    [slice, size] = [[], isDense() ? SMALLEST_SLICE : Math.min(2 * size, LARGEST_SLICE)];
  }
  if (slice.length > 0) yield slice;
}

async function* scanOnAllCores(
  code: RevisionCode,
  slices: Iterable<Chunk[]>,
  search: LineSearch,
): AsyncGenerator<FoundLine[]> {
  const { Workers } = await import("../../data/workers.js");
  const { pattern, ignoreCase, most, signal } = search;
  const setup: ScanSetup = { databaseFile: code.database.file, request: { pattern, ignoreCase }, most };
  const workers = new Workers<Chunk[], FoundLine[]>("dist/evidence/search/scan-worker.js", signal, setup);
  let left = most;
  try {
    for await (const lines of workers.map(slices)) {
      yield lines.slice(0, left);
      left -= lines.length;
      if (left <= 0) break;
    }
  } finally {
    await workers.close();
  }
}
