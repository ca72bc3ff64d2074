import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { CallerError } from "../contract/errors.js";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export interface TextLimit {
  bytes: number;
  /** What to do about a file that is larger. */
  remedy: string;
}

/**
 * A file that a user names, as UTF-8 without its byte-order mark; `-` is standard input. Reading stops at the limit,
 * since a pipe has no size and may have no end. `lossy` says that bytes that are not UTF-8 were replaced.
 */
export async function readText(
  path: string,
  limit: TextLimit,
): Promise<{ text: string; lossy: boolean; bytes: Buffer }> {
  const bytes = await readBytes(path, limit.bytes).catch(({ code = "", message }: NodeJS.ErrnoException) => {
    throw new CallerError("bad-input", `Cannot read ${path}: ${REASONS[code] ?? message}.`, "Check the path.");
  });
  if (!bytes) throw new CallerError("too-large", `${path} is larger than ${limit.bytes / 2 ** 20} MiB.`, limit.remedy);
  if (["fffe", "feff"].includes(bytes.toString("hex", 0, 2))) {
    throw new CallerError(
      "bad-input",
      `${path} is UTF-16.`,
      "Save it as UTF-8, or convert it: iconv -f UTF-16 -t UTF-8.",
    );
  }
  if (bytes.toString("hex", 0, 3) === "1f8b08") {
    throw new CallerError("bad-input", `${path} is compressed with gzip.`, "Unpack it first, as with zcat.");
  }
  const text = new TextDecoder().decode(bytes);
  return { text: text.includes("\n") ? text : text.replaceAll("\r", "\n"), lossy: !isUtf8(bytes), bytes };
}

async function readBytes(path: string, most: number): Promise<Buffer | undefined> {
  const known = path === "-" ? 0 : (await stat(path)).size;
  if (known > 0) return known > most ? undefined : readFile(path);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
    size += chunk.length;
    if (size > most) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
