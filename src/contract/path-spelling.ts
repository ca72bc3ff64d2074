import { isUtf8 } from "node:buffer";

// To git a path is any bytes, but an answer is JSON. So a byte that is not UTF-8 is written in octal, as git prints it:
// `caf\351.c`. A backslash that would read as the start of such an escape becomes `\134`, so no two paths are spelled alike.
const ESCAPE = /\\(134|[23][0-7]{2})/g;
/** Matches what may need escaping: a backslash that looks like an escape, a UTF-8 sequence, or a lone high byte. */
const SUSPECT =
  /\\(?=134|[23][0-7]{2})|[\xc0-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf7][\x80-\xbf]{3}|[\x80-\xff]/g;

/** Decodes a path, given as one character per byte, from UTF-8, with an octal escape for each invalid byte. */
export function spellPath(bytes: string): string {
  return bytes.replace(SUSPECT, (found) => {
    const buffer = Buffer.from(found, "latin1");
    if (found !== "\\" && isUtf8(buffer)) return buffer.toString();
    return [...buffer].map((byte) => `\\${byte.toString(8)}`).join("");
  });
}

/** The inverse of `spellPath`, for the file system. */
export function pathBytes(path: string): Buffer {
  const bytes = Buffer.from(path).toString("latin1");
  return Buffer.from(
    bytes.replace(ESCAPE, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8))),
    "latin1",
  );
}

/** Whether a path contains octal escapes, in which case it cannot be passed to git as an argument. */
export const hasEscapes = (path: string): boolean => path.search(ESCAPE) >= 0;
