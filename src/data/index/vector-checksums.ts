// LanceDB keeps no checksums of its files, and does not flush them to disk. It never changes a file either, so each is
// flushed and summed once, just after the write that made it.
import { createReadStream, existsSync, readdirSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { z } from "zod";
import { replaceFile } from "../replace-file.js";

const FILE_NAME = "checksums.json";
/** The files to checksum. It excludes the latest-version hint, which is rewritten, and a killed writer's temp files. */
const LASTING_FILE = /\.lance\/(data\/[^/]+\.lance|_indices\/.+\.idx|_versions\/\d+\.manifest)$/;

const checksumsSchema = z.object({
  /** The table's version when the checksums were taken. Compaction deletes files only after making a later version. */
  version: z.number(),
  files: z.record(z.string().regex(LASTING_FILE), z.number()),
});
export type VectorChecksums = z.infer<typeof checksumsSchema>;

/** The saved checksums, or undefined if there are none yet. It throws if they cannot be read. */
export function readChecksums(folder: string): VectorChecksums | undefined {
  const file = join(folder, FILE_NAME);
  if (!existsSync(file)) return undefined;
  try {
    return checksumsSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    throw new Error(`${FILE_NAME} is damaged`);
  }
}

const listFiles = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => LASTING_FILE.test(path));

async function crcOf(file: string): Promise<number> {
  let crc = 0;
  for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) crc = crc32(chunk, crc);
  return crc;
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** Adds checksums for new files, and drops those of deleted files. A known file keeps its first checksum. */
export async function updateChecksums(folder: string, version: number): Promise<void> {
  const known = readChecksums(folder)?.files ?? {};
  const files: VectorChecksums["files"] = {};
  for (const path of listFiles(folder)) {
    if (known[path] === undefined) await flush(join(folder, path));
    files[path] = known[path] ?? (await crcOf(join(folder, path)));
  }
  replaceFile(join(folder, FILE_NAME), JSON.stringify({ version, files }));
}

/** The listed files that differ from what was written, and those that are gone. */
export async function compareFiles(
  folder: string,
  { files }: VectorChecksums,
): Promise<{ altered: string[]; gone: string[] }> {
  const [altered, gone]: [string[], string[]] = [[], []];
  for (const [path, crc] of Object.entries(files)) {
    const found = await crcOf(join(folder, path)).catch(({ code }: NodeJS.ErrnoException) => code);
    if (found !== crc) (found === "ENOENT" ? gone : altered).push(path);
  }
  return { altered, gone };
}
