import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { MAX_REPORT_BYTES } from "../contract/crash.js";
import { CallerError } from "../contract/errors.js";
import { printNote } from "./terminal.js";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** The text of a file argument; `-` is standard input. */
export async function readDocument(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_REPORT_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    const remedy = "Give a file's path, or - for standard input.";
    throw new CallerError("bad-input", `Cannot read ${path}: ${REASONS[code] ?? message}.`, remedy);
  }
  if (size > MAX_REPORT_BYTES) {
    const problem = `${path} is larger than ${MAX_REPORT_BYTES / 2 ** 20} MiB.`;
    throw new CallerError("too-large", problem, "Cut it down to the part that matters.");
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes)) printNote(`Not all of ${path} is UTF-8, and the bytes that are not were replaced.`);
  return new TextDecoder().decode(bytes);
}
