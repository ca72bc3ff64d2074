// Source is not always UTF-8, and a patch must keep it as it is. So files and diffs are held as strings of bytes.
import { isUtf8 } from "node:buffer";

/** One character for each byte. */
export type Bytes = string;

export const bytesOf = (text: string): Bytes => Buffer.from(text).toString("latin1");
export const bufferOf = (bytes: Bytes): Buffer => Buffer.from(bytes, "latin1");
/** For reading only: what is not UTF-8 becomes U+FFFD. */
export const textOf = (bytes: Bytes): string => bufferOf(bytes).toString();
export const isText = (bytes: Bytes): boolean => isUtf8(bufferOf(bytes));

/** As in git, a file is binary if there is a NUL among its first 8,000 bytes. */
export const isBinary = (content: Buffer): boolean => content.subarray(0, 8000).includes(0);

/** Encodes as quoted-printable. "From " at the start of a line is escaped too, or it would begin another mail. */
export function quotedPrintable(bytes: Bytes): string {
  const quote = (byte: string): string => `=${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return bytes.replace(/[=\r\x80-\xff]|(?<=^|\n)F(?=rom )/g, quote);
}

/** A patch as text that loses no byte: itself if it is UTF-8, and else a mail that holds it. */
export function portablePatch(patch: Bytes): string {
  if (isText(patch)) return textOf(patch);
  return `Subject: [PATCH] A patch that is not UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n${quotedPrintable(patch)}`;
}
