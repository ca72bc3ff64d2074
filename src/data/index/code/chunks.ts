import type { Definition, Reference } from "../../../contract/source-facts.js";
import { decompress, decompressText } from "../compression.js";
import type { Database } from "../database.js";
import { decodeDefinitions, decodeReferences } from "../fact-codec.js";

/** SQL for the id under which a chunk's text, facts and filter are stored. */
export const contentOf = (chunk: string): string =>
  `coalesce((SELECT content FROM shared_chunks WHERE shared_chunks.id = ${chunk}), ${chunk})`;

const TEXT = `SELECT data FROM chunk_text WHERE id = ${contentOf("@id")}`;
const FACTS = `SELECT data, coalesce((SELECT first_line - 1 FROM shared_chunks JOIN chunks USING (id) WHERE id = @id), 0) AS shift
  FROM chunk_facts WHERE id = ${contentOf("@id")}`;

export function chunkBytes(database: Database, id: number): Buffer {
  const data = database.value<Buffer>(TEXT, { id });
  return data ? decompress(data) : Buffer.alloc(0);
}

export function readChunk(
  database: Database,
  id: number,
  bytes = chunkBytes(database, id),
): { firstLine: number; text: string } {
  const firstLine = database.value<number>("SELECT first_line FROM chunks WHERE id = ?", id) ?? 1;
  return { firstLine, text: bytes.toString() };
}

function storedFacts(database: Database, id: number): { text: string; shift: number } {
  const row = database.row<{ data: Buffer; shift: number }>(FACTS, { id });
  return row ? { text: decompressText(row.data), shift: row.shift } : { text: "", shift: 0 };
}

/** The definitions that start in a chunk: all, or those with one `definitionKey`. */
export function chunkDefinitions(database: Database, id: number, key?: string): Definition[] {
  const { text, shift } = storedFacts(database, id);
  const definitions = decodeDefinitions(text, key);
  shiftLines(definitions, [], shift);
  return definitions;
}

export function chunkReferences(database: Database, id: number, key?: string): Reference[] {
  const { text, shift } = storedFacts(database, id);
  const references = decodeReferences(text, key);
  shiftLines([], references, shift);
  return references;
}

export function shiftLines(definitions: Definition[], references: Reference[], lines: number): void {
  for (const definition of definitions) {
    definition.startLine += lines;
    definition.endLine += lines;
  }
  for (const reference of references) reference.line += lines;
}
