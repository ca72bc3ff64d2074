import { MAX_FILE_BYTES } from "../contract/history-facts.js";
import type { Supervision } from "../contract/progress.js";
import { ObjectReader } from "../data/git/object-reader.js";
import { differingFiles, type FileDifference } from "../data/git/trees.js";
import { Bitmap } from "../data/index/bitmap.js";
import { sweepCode } from "../data/index/code/sweep.js";
import { type BlobRecord, CodeWriter, type StoredBlob, UNREAD_REASONS } from "../data/index/code/writer.js";
import type { Database } from "../data/index/database.js";
import { type Commit, completeCode, listRevisions, type Revision, readManifest } from "../data/index/revisions.js";
import { Workers } from "../data/workers.js";
import { EXTRACTOR_VERSION, languageOf } from "../parse/source/extract.js";
import { emptyRecord } from "./blob-record.js";
import type { WantedBlob } from "./code-worker.js";

/** Tasks are smaller when there are few files, so that all workers finish at about the same time. */
const TASK_BYTES = { fewFiles: 2 ** 17, manyFiles: 2 ** 20 };
const HEADERS_AT_ONCE = 2000;
const EXTRACTOR = String(EXTRACTOR_VERSION);

export interface CodeCounts {
  files: number;
  parsed: number;
  definitions: number;
}

interface Stage extends Supervision {
  folder: string;
  database: Database;
  writer: CodeWriter;
  headers: ObjectReader;
  workers: Workers<WantedBlob[], BlobRecord[]>;
  counts: CodeCounts;
}

/** Whether a revision needs no reindexing. One with skipped files does, since they may have been fetched by now. */
const isWhole = ({ extractor, unreadCount }: Revision): boolean => extractor === EXTRACTOR && unreadCount === 0;

/** Indexes each commit's files. Only file versions that the index has never seen are read and parsed. */
export async function indexCode(
  folder: string,
  database: Database,
  commits: Commit[],
  supervision: Supervision,
): Promise<CodeCounts> {
  const stage: Stage = {
    ...supervision,
    folder,
    database,
    writer: new CodeWriter(database, EXTRACTOR),
    headers: new ObjectReader(folder, "headers"),
    workers: new Workers("dist/indexer/code-worker.js", supervision.signal, folder),
    counts: { files: 0, parsed: 0, definitions: 0 },
  };
  const findRevision = (sha: string): Revision | undefined =>
    listRevisions(database).find((other) => other.sha === sha);
  const parsesAgain = commits.some(({ sha }) => (findRevision(sha)?.extractor ?? EXTRACTOR) !== EXTRACTOR);
  try {
    for (const [at, commit] of commits.toSorted((a, b) => a.date - b.date).entries()) {
      supervision.signal?.throwIfAborted();
      const known = findRevision(commit.sha);
      const label = commits.length > 1 ? `files of revision ${at + 1} of ${commits.length}` : "files";
      if (!known || !isWhole(known)) await indexRevision(stage, commit, label);
      stage.counts.files += findRevision(commit.sha)?.fileCount ?? 0;
    }
  } finally {
    stage.headers.close();
    await stage.workers.close();
  }
  // Delete the older extractor's copies of the same files, which would double the index.
  if (parsesAgain) database.transaction(() => sweepCode(database));
  return stage.counts;
}

/** Indexes one commit's code. Its manifest (set of files) is the nearest indexed revision's, with the diff applied. */
async function indexRevision(stage: Stage, commit: Commit, label: string): Promise<void> {
  const { database, writer } = stage;
  const base = await nearestRevision(stage, commit);
  const manifest = (base && readManifest(database, base)) || { files: new Bitmap(), chunks: new Bitmap() };
  const differences = await differingFiles(stage.folder, base, commit.sha);
  await addBlobs(stage, differences, label);

  let unread = 0;
  for (const { path, before } of differences) {
    const blob = before && writer.findBlob(before, languageOf(path));
    if (blob) writer.removeFile(manifest, path, blob);
  }
  for (const { path, after } of differences) {
    if (!after) continue;
    const read = writer.findBlob(after, languageOf(path));
    const blob = read ?? findUnread(writer, after);
    if (!read) unread++;
    if (blob) writer.addFile(manifest, path, blob);
  }
  database.begin();
  completeCode(database, commit, EXTRACTOR, manifest, unread);
  writer.commit();
}

function findUnread(writer: CodeWriter, oid: string): StoredBlob | undefined {
  return UNREAD_REASONS.map((reason) => writer.findBlob(oid, reason)).findLast(Boolean);
}

async function nearestRevision({ database, headers }: Stage, { date }: Commit): Promise<string | undefined> {
  const candidates = listRevisions(database).filter(isWhole);
  candidates.sort((a, b) => Math.abs(a.date - date) - Math.abs(b.date - date));
  for (const { sha } of candidates) {
    // Skip a revision that the repository lacks, as it may after a force push.
    if (await headers.read(`${sha}^{tree}`)) return sha;
  }
  return undefined;
}

async function addBlobs(stage: Stage, differences: FileDifference[], label: string): Promise<void> {
  const { writer, counts } = stage;
  const wanted = new Map<string, WantedBlob>();
  for (const { path, after: oid } of differences) {
    const language = languageOf(path);
    if (oid && !writer.findBlob(oid, language)) wanted.set(oid + language, { oid, language });
  }

  let done = 0;
  const report = (): void => stage.onProgress?.({ stage: "code", message: label, done, total: wanted.size });
  const add = (record: BlobRecord): void => {
    writer.addBlob(record);
    done++;
  };
  report();
  for await (const records of stage.workers.map(tasksOf(stage.headers, [...wanted.values()], add))) {
    records.forEach(add);
    counts.parsed += records.length;
    for (const { definitionCount } of records) counts.definitions += definitionCount;
    report();
  }
}

/** Groups blobs by size, so that each task takes about as long, and sets aside those that cannot be read. */
async function* tasksOf(
  headers: ObjectReader,
  blobs: WantedBlob[],
  skip: (record: BlobRecord) => void,
): AsyncGenerator<WantedBlob[]> {
  const taskBytes = blobs.length < HEADERS_AT_ONCE ? TASK_BYTES.fewFiles : TASK_BYTES.manyFiles;
  let task: WantedBlob[] = [];
  let bytes = 0;
  for (let start = 0; start < blobs.length; start += HEADERS_AT_ONCE) {
    const some = blobs.slice(start, start + HEADERS_AT_ONCE);
    const objects = await Promise.all(some.map(({ oid }) => headers.read(oid)));
    for (const [at, blob] of some.entries()) {
      const size = objects[at]?.size;
      if (size === undefined || size > MAX_FILE_BYTES) {
        skip(emptyRecord(blob.oid, size === undefined ? "missing" : "too-large"));
        continue;
      }
      task.push(blob);
      bytes += size;
      if (bytes < taskBytes) continue;
      yield task;
      [task, bytes] = [[], 0];
    }
  }
  if (task.length > 0) yield task;
}
