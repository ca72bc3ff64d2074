import { crc32 } from "node:zlib";

/** A lookup reads one chunk, so this bounds its cost even in a 24 MB header. */
const CHUNK_BYTES = 32 * 1024;
const LINE_FEED = 0x0a;

/**
 * Cuts a text into runs of whole lines. With `byContent`, the lines themselves decide where, so that a few chunks after
 * an edit the cuts fall where they fell before it.
 */
export function* cutIntoChunks(content: Buffer, byContent: boolean): Generator<Buffer> {
  const endOfLine = (at: number): number => content.indexOf(LINE_FEED, at) + 1 || content.length;

  function cutAfter(start: number): number {
    if (!byContent) return endOfLine(start + CHUNK_BYTES);
    const limit = Math.min(start + 2 * CHUNK_BYTES, content.length);
    let end = endOfLine(start + CHUNK_BYTES / 2);
    while (end < limit) {
      const line = content.subarray(end, endOfLine(end));
      end += line.length;
      // A line's chance grows with its length, which keeps chunks to one size whatever the length of the lines.
      if (crc32(line) % (CHUNK_BYTES / 2) < line.length) break;
    }
    return end;
  }

  for (let start = 0; start < content.length; ) {
    const end = cutAfter(start);
    yield content.subarray(start, end);
    start = end;
  }
}
