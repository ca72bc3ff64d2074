import { workerData } from "piscina";
import type { Language } from "../contract/source-facts.js";
import { ObjectReader } from "../data/git/object-reader.js";
import type { BlobRecord } from "../data/index/code/writer.js";
import { workerTask } from "../data/worker-task.js";
import { createExtractor } from "../parse/source/extract.js";
import { blobRecord, emptyRecord } from "./blob-record.js";

export interface WantedBlob {
  oid: string;
  language: Language;
}

const objects = new ObjectReader(workerData as string, "contents");
const extract = await createExtractor();

export default workerTask((blobs: WantedBlob[]): Promise<BlobRecord[]> => {
  const records = blobs.map(async ({ oid, language }) => {
    const object = await objects.read(oid);
    return object ? blobRecord(oid, language, object.content, extract) : emptyRecord(oid, "missing");
  });
  return Promise.all(records);
});
