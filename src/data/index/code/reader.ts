import type { Requirement } from "../../../contract/requirement.js";
import type { Definition, Reference } from "../../../contract/source-facts.js";
import { Bitmap } from "../bitmap.js";
import type { Database } from "../database.js";
import { candidatesFor, documentsWith } from "../postings/reader.js";
import type { Manifest } from "../revisions.js";
import { chunkDefinitions, chunkReferences, readChunk } from "./chunks.js";
import { compileFilterTest, passingFilters } from "./filters.js";
import { HeldChunks } from "./held-chunks.js";
import { trigramCounts } from "./trigram-counts.js";

export { chunkBytes, readChunk } from "./chunks.js";

/** Past this many chunks, walking the revision's sorted file list beats asking SQLite for each one's path. */
const FEW_CHUNKS = 1500;
const FILTERS_AT_ONCE = 128;

export interface SourceFile {
  id: number;
  path: string;
  oid: string;
  /** The language, or for a file whose text was not indexed, the reason (see `UNREAD_REASONS`). */
  language: string;
  firstChunk: number;
  /** 0 for a file that is binary, empty, too large or missing from the clone. */
  chunkCount: number;
  lineCount: number;
  /** How many top-level constructs the extractor could not read. */
  unparsed: number;
}

/** A run of whole lines of one file. */
export interface Chunk {
  id: number;
  path: string;
  /** The whole of an edited file, which the index does not hold. */
  text?: string;
}

export type Located<Fact> = Fact & { path: string };

const FILE_COLUMNS = `files.id, path, oid, language, first_chunk AS firstChunk, chunk_count AS chunkCount,
  line_count AS lineCount, unparsed FROM files JOIN blobs ON blobs.id = files.blob`;

/** The code of one revision. Lists come in path order, then line order. */
export class RevisionCode {
  readonly database: Database;
  readonly manifest: Manifest;
  readonly #held: HeldChunks;
  #files: SourceFile[] | undefined;
  #largeLookups = 0;

  constructor(database: Database, manifest: Manifest) {
    this.database = database;
    this.manifest = manifest;
    this.#held = new HeldChunks(database, manifest.chunks);
  }

  file(path: string): SourceFile | undefined {
    const versions = this.database.column<number>("SELECT id FROM files WHERE path = ?", path);
    const id = versions.find((version) => this.manifest.files.has(version));
    return id === undefined ? id : this.database.row<SourceFile>(`SELECT ${FILE_COLUMNS} WHERE files.id = ?`, id);
  }

  /** Every file. The first call reads them all, which on Linux takes a tenth of a second or more. */
  files(): readonly SourceFile[] {
    this.#files ??= this.database.rows<SourceFile>(
      `SELECT ${FILE_COLUMNS} WHERE files.id IN (SELECT value FROM json_each(?)) ORDER BY path`,
      JSON.stringify(this.manifest.files.toArray()),
    );
    return this.#files;
  }

  /** Lazily yields the definitions of a name. For a member, pass its `definitionKey`. */
  *definitions(name: string): Generator<Located<Definition>> {
    for (const { id, path } of this.#locate(this.#held.among(documentsWith(this.database, "definitions", name)))) {
      for (const definition of chunkDefinitions(this.database, id, name)) yield { ...definition, path };
    }
  }

  /** Lazily yields the references stored under a `referenceKey`. */
  *references(name: string, inPath?: (path: string) => boolean): Generator<Located<Reference>> {
    for (const { id, path } of this.#locate(this.#held.among(documentsWith(this.database, "references", name)))) {
      if (inPath && !inPath(path)) continue;
      for (const reference of chunkReferences(this.database, id, name)) yield { ...reference, path };
    }
  }

  /** About how many chunks refer to a name: a cheap measure of how common it is. */
  referenceSpread(name: string): number {
    return this.#held.among(documentsWith(this.database, "references", name)).length;
  }

  /** The definitions that start in the chunks that hold these lines: all in the range, and some outside it. */
  definitionsIn(file: SourceFile, first = 1, last = file.lineCount): Definition[] {
    return this.#chunksOf(file, first, last).flatMap((id) => chunkDefinitions(this.database, id));
  }

  referencesIn(file: SourceFile, first = 1, last = file.lineCount): Reference[] {
    const near = this.#chunksOf(file, first, last).flatMap((id) => chunkReferences(this.database, id));
    return near.filter(({ line }) => line >= first && line <= last);
  }

  /** Lines `first` to `last`, counted from 1, without their final line feed. */
  lines(file: SourceFile, first = 1, last = file.lineCount): string[] {
    const [from, to] = [Math.max(first, 1), Math.min(last, file.lineCount)];
    return this.#chunksOf(file, from, to).flatMap((id) => {
      const { firstLine, text } = readChunk(this.database, id);
      let start = 0;
      for (let line = firstLine; line < from; line++) start = text.indexOf("\n", start) + 1;
      const lines: string[] = [];
      for (let line = Math.max(firstLine, from); line <= to && start < text.length; line++) {
        const end = text.indexOf("\n", start);
        lines.push(text.slice(start, end < 0 ? undefined : end));
        start = end < 0 ? text.length : end + 1;
      }
      return lines;
    });
  }

  /** Every chunk that could meet the requirement. */
  *chunksMeeting(requirement: Requirement): Iterable<Chunk> {
    const { database } = this;
    const candidates = candidatesFor(database, "code-trigrams", requirement, trigramCounts(database));
    if (!candidates) return yield* this.#walk(this.manifest.chunks);
    const held = this.#held.among(candidates);
    const test = compileFilterTest(requirement);
    if (!test) return yield* this.#locate(held);
    if (held.length <= FEW_CHUNKS) return yield* this.#locate(passingFilters(database, held, test));
    // A page of results is often found among the first few, so the others' filters are read only when needed.
    for (const batch of batchesOf(this.#locate(held))) {
      const passing = new Set(
        passingFilters(
          database,
          batch.map(({ id }) => id),
          test,
        ),
      );
      yield* batch.filter(({ id }) => passing.has(id));
    }
  }

  #chunksOf({ firstChunk, chunkCount }: SourceFile, first: number, last: number): number[] {
    if (chunkCount === 0 || first > last) return [];
    if (chunkCount === 1) return [firstChunk];
    return this.database.column<number>(
      `SELECT id FROM chunks WHERE id <= @end AND first_line <= @last AND id >= (
         SELECT id FROM chunks WHERE id BETWEEN @start AND @end AND first_line <= max(@first, 1) ORDER BY id DESC LIMIT 1)`,
      { start: firstChunk, end: firstChunk + chunkCount - 1, first, last },
    );
  }

  #locate(held: Uint32Array | number[]): Iterable<Chunk> {
    if (held.length === 0) return [];
    // A process that makes one query should not load the whole file list for a few thousand chunks.
    if (held.length > (this.#files ? FEW_CHUNKS : 20 * FEW_CHUNKS)) return this.#walk(Bitmap.of(held));
    const located = this.database.rows<Chunk & { file: number }>(
      `SELECT chunks.id, files.path, files.id AS file FROM json_each(?) AS wanted
       CROSS JOIN chunks ON chunks.id = wanted.value CROSS JOIN files ON files.blob = chunks.blob
       ORDER BY files.path, chunks.id`,
      `[${held.join()}]`,
    );
    // A process that keeps making large lookups loads the file list, which speeds up the later ones.
    if (held.length > FEW_CHUNKS && ++this.#largeLookups > 2) this.files();
    return located.filter(({ file }) => this.manifest.files.has(file));
  }

  *#walk(wanted: Bitmap): Generator<Chunk> {
    for (const { path, firstChunk, chunkCount } of this.files()) {
      for (let id = firstChunk; id < firstChunk + chunkCount; id++) if (wanted.has(id)) yield { id, path };
    }
  }
}

function* batchesOf(chunks: Iterable<Chunk>): Generator<Chunk[]> {
  const batch: Chunk[] = [];
  for (const chunk of chunks) if (batch.push(chunk) === FILTERS_AT_ONCE) yield batch.splice(0);
  yield batch;
}
