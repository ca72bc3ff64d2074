import type { Requirement } from "../../../contract/requirement.js";
import type { Definition, Reference, SourceFacts } from "../../../contract/source-facts.js";
import { decodeDefinitions, decodeReferences, encodeFacts } from "../fact-codec.js";
import { type Chunk, type Located, RevisionCode, type SourceFile } from "./reader.js";

export interface EditedFacts {
  /** Encoded as the index stores them, so that one name is found without reading the rest. */
  facts: string;
  unparsed: number;
}

export interface EditedFile extends EditedFacts {
  path: string;
  /** The language, or for a file whose text was not read, the reason (see `UNREAD_REASONS`). */
  language: string;
  text: string;
}

export function editedFacts({ definitions, references, unparsed }: SourceFacts): EditedFacts {
  return { facts: encodeFacts(definitions, references), unparsed };
}

const NOT_STORED = -1;

/** A revision's code with some files replaced, added or deleted. Each edited file is kept in memory as one chunk. */
export class EditedCode extends RevisionCode {
  readonly #base: RevisionCode;
  readonly #hidden: Set<string>;
  /** In path order. */
  readonly #edited: Map<string, EditedFile>;
  readonly #lines = new Map<EditedFile, string[]>();
  #files: SourceFile[] | undefined;

  constructor(base: RevisionCode, edited: EditedFile[], deleted: string[]) {
    super(base.database, base.manifest);
    this.#base = base;
    const sorted = edited.toSorted((one, other) => (one.path < other.path ? -1 : 1));
    this.#edited = new Map(sorted.map((file) => [file.path, file]));
    this.#hidden = new Set([...deleted, ...this.#edited.keys()]);
  }

  override file(path: string): SourceFile | undefined {
    const edited = this.#edited.get(path);
    return edited ? this.#describe(edited) : this.#hidden.has(path) ? undefined : this.#base.file(path);
  }

  override files(): readonly SourceFile[] {
    this.#files ??= [...this.#merge(this.#base.files(), (file) => [this.#describe(file)])];
    return this.#files;
  }

  override definitions(name: string): Generator<Located<Definition>> {
    return this.#merge(this.#base.definitions(name), ({ path, facts }) =>
      decodeDefinitions(facts, name).map((found) => ({ ...found, path })),
    );
  }

  override references(name: string, inPath?: (path: string) => boolean): Generator<Located<Reference>> {
    return this.#merge(this.#base.references(name, inPath), ({ path, facts }) =>
      inPath?.(path) === false ? [] : decodeReferences(facts, name).map((found) => ({ ...found, path })),
    );
  }

  override definitionsIn(file: SourceFile, first?: number, last?: number): Definition[] {
    const edited = this.#edited.get(file.path);
    return edited ? decodeDefinitions(edited.facts) : this.#base.definitionsIn(file, first, last);
  }

  override referencesIn(file: SourceFile, first = 1, last = file.lineCount): Reference[] {
    const edited = this.#edited.get(file.path);
    return edited
      ? decodeReferences(edited.facts).filter(({ line }) => line >= first && line <= last)
      : this.#base.referencesIn(file, first, last);
  }

  override lines(file: SourceFile, first = 1, last = file.lineCount): string[] {
    const edited = this.#edited.get(file.path);
    return edited
      ? this.#linesOf(edited).slice(Math.max(first, 1) - 1, Math.max(last, 0))
      : this.#base.lines(file, first, last);
  }

  override chunksMeeting(requirement: Requirement): Iterable<Chunk> {
    return this.#merge(this.#base.chunksMeeting(requirement), ({ path, text }) => [{ id: NOT_STORED, path, text }]);
  }

  #linesOf(file: EditedFile): string[] {
    const lines = this.#lines.get(file) ?? (file.text ? file.text.replace(/\n$/, "").split("\n") : []);
    this.#lines.set(file, lines);
    return lines;
  }

  #describe(file: EditedFile): SourceFile {
    const { path, language, unparsed, text } = file;
    const extent = { chunkCount: text ? 1 : 0, lineCount: this.#linesOf(file).length };
    return { id: NOT_STORED, firstChunk: NOT_STORED, oid: "", path, language, unparsed, ...extent };
  }

  /** Merges stored items with those of the edited files, in path order. An edited file's stored items are dropped. */
  *#merge<Item extends { path: string }>(
    stored: Iterable<Item>,
    itemsOf: (file: EditedFile) => Item[],
  ): Generator<Item> {
    const waiting = this.#edited.values();
    let next = waiting.next();
    for (const item of stored) {
      for (; !next.done && next.value.path < item.path; next = waiting.next()) yield* itemsOf(next.value);
      if (!this.#hidden.has(item.path)) yield item;
    }
    for (; !next.done; next = waiting.next()) yield* itemsOf(next.value);
  }
}
