import type { LineEdit } from "../../../contract/history-facts.js";
import { nameKey } from "../postings/keys.js";
import { VarintReader, VarintWriter } from "../varint.js";

/** The first 48 bits of a blob's hash, which tell apart the versions of one path and fit in a number. */
export const blobKey = (oid: string): number => Number.parseInt(oid.slice(0, 12), 16);

/** Normalises a subject for matching against quotations of it, by dropping case, spaces and punctuation. */
export const plainSubject = (subject: string): string => subject.toLowerCase().replace(/[^\p{L}\d]+/gu, "");
export const subjectKey = (subject: string): number => nameKey(plainSubject(subject));

/** Encodes each edit as three varints: the numbers of unchanged lines before it, of old lines and of new lines. */
export function encodeEdits(edits: readonly LineEdit[]): Uint8Array {
  const writer = new VarintWriter();
  let line = 1;
  for (const { oldCount, newStart, newCount } of edits) {
    for (const value of [newStart - line, oldCount, newCount]) writer.write(value);
    line = newStart + newCount;
  }
  return writer.view().slice();
}

export function decodeEdits(data: Uint8Array): LineEdit[] {
  const edits: LineEdit[] = [];
  let [oldLine, newLine] = [1, 1];
  for (const reader = new VarintReader(data); !reader.done; ) {
    const [gap, oldCount, newCount] = [reader.read(), reader.read(), reader.read()];
    edits.push({ oldStart: oldLine + gap, oldCount, newStart: newLine + gap, newCount });
    oldLine += gap + oldCount;
    newLine += gap + newCount;
  }
  return edits;
}
