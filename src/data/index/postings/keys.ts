/** The inverted indexes. Those of code list chunks, `diff-trigrams` lists changes, and the rest list commits. */
export const CODE_LISTS = ["code-trigrams", "definitions", "references"] as const;
export const HISTORY_LISTS = ["diff-trigrams", "message-trigrams", "words", "frames"] as const;
export type CodeList = (typeof CODE_LISTS)[number];
export type HistoryList = (typeof HISTORY_LISTS)[number];
export type ListName = CodeList | HistoryList | `draft_${HistoryList}`;

/** FNV-1a. Names can share a key, so whoever needs certainty checks the document. */
export function nameKey(name: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

export function distinctNameKeys(names: Iterable<string>): Uint32Array {
  return Uint32Array.from([...new Set(names)], nameKey);
}

// Bytes fall into 64 classes, without case, so that a trigram is 18 bits and its tables stay in the processor's cache.
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789_ \t()[]{}<>-+*/=!&|.,;:#"%\\';
export const CLASS_BITS = 6;
/** A character of each class. Every byte outside the alphabet is in the class of the first. */
export const CLASS_SAMPLES = `~${ALPHABET}`;
const BYTE_CLASS = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte < 0x80 ? ALPHABET.indexOf(String.fromCharCode(byte).toLowerCase()) + 1 : 0,
);
export const classAt = (text: Uint8Array, at: number): number => BYTE_CLASS[text[at] ?? 0] ?? 0;
export const TRIGRAM_COUNT = 1 << 18;
const UNDERSCORE = 0x5f;

const seen = new Uint8Array(TRIGRAM_COUNT);
const found = new Uint32Array(TRIGRAM_COUNT + 1);

/**
 * The distinct trigrams of a text. With `joints`, also a key for the two bytes on either side of each underscore:
 * names in C are made of common words, whose trigrams are in every file, and it is their joints that are rare.
 */
export function trigramKeys(text: Uint8Array, { joints = false } = {}): Uint32Array {
  let count = 0;
  let key = (classAt(text, 0) << 6) | classAt(text, 1);
  for (let at = 2; at < text.length; at++) {
    key = ((key << 6) | classAt(text, at)) & (TRIGRAM_COUNT - 1);
    // Written without a branch, which the processor would guess wrong too often.
    found[count] = key;
    count += 1 - (seen[key] ?? 0);
    seen[key] = 1;
  }
  for (let at = 2; joints && at < text.length - 2; at++) {
    if (text[at] !== UNDERSCORE) continue;
    const around =
      (classAt(text, at - 2) << 18) |
      (classAt(text, at - 1) << 12) |
      (classAt(text, at + 1) << 6) |
      classAt(text, at + 2);
    // It shares the trigrams' keys. A collision costs only a few more candidates.
    key = Math.imul(around, 0x9e3779b1) >>> 14;
    found[count] = key;
    count += 1 - (seen[key] ?? 0);
    seen[key] = 1;
  }
  for (let at = 0; at < count; at++) seen[found[at] ?? 0] = 0;
  return found.slice(0, count);
}
