// biome-ignore-start lint/suspicious/noControlCharactersInRegex: finding control characters is this file's job
const ESCAPE_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
/** Controls other than tab and newline, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: as above

const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text that cannot drive a terminal: escape sequences and line-end CRs are dropped, other controls spelled out. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCES, "").replace(/\r$/gm, "").replace(UNPRINTABLE, escapeCharacter);
}

/** A copy of an answer in which every string is printable. */
export function printableCopy<Value>(value: Value): Value {
  if (typeof value === "string") return printable(value) as Value;
  if (Array.isArray(value)) return value.map(printableCopy) as Value;
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [printable(key), printableCopy(item)])) as Value;
}

/** JSON that loses nothing and is safe to print: `JSON.stringify` alone lets the 8-bit controls through. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNPRINTABLE, escapeCharacter);
}
