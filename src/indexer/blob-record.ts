import type { Language } from "../contract/source-facts.js";
import { shiftLines } from "../data/index/code/chunks.js";
import { buildFilter } from "../data/index/code/filters.js";
import type { BlobRecord, ChunkRecord } from "../data/index/code/writer.js";
import { compress } from "../data/index/compression.js";
import { definitionKey, encodeFacts, referenceKey } from "../data/index/fact-codec.js";
import { distinctNameKeys, trigramKeys } from "../data/index/postings/keys.js";
import { isBinary } from "../parse/diff/bytes.js";
import type { Extractor } from "../parse/source/extract.js";
import { cutIntoChunks } from "./cut-into-chunks.js";

/** From this size on, a file's versions share the chunks that an edit leaves alone. */
const LARGE_FILE_BYTES = 256 * 1024;
const LINE_FEED = 0x0a;

export function emptyRecord(oid: string, language: string): BlobRecord {
  return { oid, language, lineCount: 0, unparsed: 0, definitionCount: 0, chunks: [], sharesChunks: false };
}

/** All that the index keeps of one file version. */
export function blobRecord(oid: string, language: Language, content: Buffer, extract: Extractor): BlobRecord {
  if (isBinary(content)) return emptyRecord(oid, language);
  const { definitions, references, unparsed } = extract(language === "text" ? "" : content.toString(), language);
  const takeDefinitions = takeBefore(definitions, ({ startLine }) => startLine);
  const takeReferences = takeBefore(references, ({ line }) => line);

  const sharesChunks = content.length >= LARGE_FILE_BYTES;
  const chunks: ChunkRecord[] = [];
  let line = 1;
  for (const text of cutIntoChunks(content, sharesChunks)) {
    const firstLine = line;
    line += countLines(text);
    const [defined, referenced] = [takeDefinitions(line), takeReferences(line)];
    if (sharesChunks) shiftLines(defined, referenced, 1 - firstLine);
    chunks.push({
      firstLine,
      text: compress(text),
      facts: defined.length + referenced.length > 0 ? compress(encodeFacts(defined, referenced)) : undefined,
      filter: buildFilter(text),
      keys: {
        "code-trigrams": trigramKeys(text, { joints: true }),
        definitions: distinctNameKeys(defined.map(definitionKey)),
        references: distinctNameKeys(referenced.map(referenceKey)),
      },
    });
  }
  return { oid, language, lineCount: line - 1, unparsed, definitionCount: definitions.length, chunks, sharesChunks };
}

function countLines(text: Buffer): number {
  let count = text.at(-1) === LINE_FEED ? 0 : 1;
  for (let at = 0; at < text.length; at++) if (text[at] === LINE_FEED) count++;
  return count;
}

/** Returns a function that gives the facts before a line that it has not given yet. `facts` must be in line order. */
function takeBefore<Fact>(facts: Fact[], lineOf: (fact: Fact) => number): (line: number) => Fact[] {
  let taken = 0;
  return (line) => {
    const start = taken;
    while (taken < facts.length && lineOf(facts[taken] as Fact) < line) taken++;
    return facts.slice(start, taken);
  };
}
