import { workerData } from "piscina";
import type { FileChange } from "../contract/history-facts.js";
import { compress } from "../data/index/compression.js";
import { blobKey, encodeEdits } from "../data/index/history/encoding.js";
import type { ChangeRecord, CommitRecord } from "../data/index/history/writer.js";
import { distinctNameKeys, nameKey, trigramKeys } from "../data/index/postings/keys.js";
import { workerTask } from "../data/worker-task.js";
import { readMentions } from "../parse/commit/mentions.js";
import { describeCommit, termsOfCommit } from "../parse/commit/words.js";
import { quotedFrames } from "../parse/report/quoted-frames.js";
import { CommitReader, type ReadCommit } from "./commit-reader.js";

/** A task stops at this much diff text and hands the rest back, so that a run of huge commits cannot fill memory. */
const TASK_BYTES = 64 * 2 ** 20;

export interface HistoryBatch {
  records: CommitRecord[];
  rest: string[];
}

function changeRecord({ parent, path, oldPath, oid, oldOid, edits, functions, text }: FileChange): ChangeRecord {
  return {
    parent,
    path,
    oldPath,
    blob: blobKey(oid),
    oldBlob: blobKey(oldOid),
    edits: edits ? encodeEdits(edits) : null,
    functions: functions.join("\n"),
    text: text.length > 0 ? { data: compress(text as Buffer), trigrams: trigramKeys(text) } : undefined,
  };
}

function commitRecord(commit: ReadCommit): CommitRecord {
  const { subject, message, changes } = commit;
  return {
    ...commit,
    changes: changes.map(changeRecord),
    mentions: readMentions(subject, message),
    trigrams: trigramKeys(Buffer.from(message)),
    words: new Uint32Array(termsOfCommit(describeCommit(subject, message, changes)).map(nameKey)),
    frames: distinctNameKeys(quotedFrames(message)),
  };
}

const reader = new CommitReader(workerData as string);

export default workerTask(async (shas: string[]): Promise<HistoryBatch> => {
  const records: CommitRecord[] = [];
  let bytes = 0;
  for await (const commit of reader.read(shas)) {
    records.push(commitRecord(commit));
    for (const { text } of commit.changes) bytes += text.length;
    if (bytes > TASK_BYTES) break;
  }
  return { records, rest: shas.slice(records.length) };
});
