/** The inverted indexes. Those of code list chunks, `diff-trigrams` lists changes, and the rest list commits. */
export const CODE_LISTS = ["code-trigrams", "definitions", "references"] as const;
export const HISTORY_LISTS = ["diff-trigrams", "message-trigrams", "words", "frames"] as const;
export type CodeList = (typeof CODE_LISTS)[number];
export type HistoryList = (typeof HISTORY_LISTS)[number];
export type ListName = CodeList | HistoryList | `draft_${HistoryList}`;

/** A name's FNV-1a hash. Names can collide, so a caller that needs certainty must check the document. */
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
export const BYTE_CLASS = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte < 0x80 ? ALPHABET.indexOf(String.fromCharCode(byte).toLowerCase()) + 1 : 0,
);
export const TRIGRAM_COUNT = 1 << 18;
const UNDERSCORE_CLASS = ALPHABET.indexOf("_") + 1;

const seen = new Uint8Array(TRIGRAM_COUNT);
const found = new Uint32Array(TRIGRAM_COUNT + 1);

/**
 * The distinct trigrams of a text. With `joints`, also a key for the two bytes on either side of each underscore:
 * names in C are made of common words, whose trigrams are in every file, and it is their joints that are rare.
 */
export function trigramKeys(text: Uint8Array, { joints = false } = {}): Uint32Array {
  // This loop sees every indexed byte, so it uses local copies, which V8 reads faster than module variables.
  const [classes, isSeen, keys] = [BYTE_CLASS, seen, found];
  const middleOfJoint = joints ? UNDERSCORE_CLASS : -1;
  let count = 0;
  /** The classes of the last five bytes. */
  let run = 0;
  for (let at = 0, end = text.length; at < end; at++) {
    run = (run << 6) | (classes[text[at] as number] as number);
    if (at < 2) continue;
    const trigram = run & 0x3ffff;
    // Branchless, since a branch here would be mispredicted too often.
    keys[count] = trigram;
    count += 1 - (isSeen[trigram] as number);
    isSeen[trigram] = 1;
    if (((run >>> 12) & 63) !== middleOfJoint || at < 4) continue;
    // A joint is hashed into the trigrams' key space. A collision costs only a few more candidates.
    const joint = Math.imul(((run >>> 6) & 0xfff000) | (run & 0xfff), 0x9e3779b1) >>> 14;
    keys[count] = joint;
    count += 1 - (isSeen[joint] as number);
    isSeen[joint] = 1;
  }
  for (let at = 0; at < count; at++) isSeen[keys[at] as number] = 0;
  return keys.slice(0, count);
}
