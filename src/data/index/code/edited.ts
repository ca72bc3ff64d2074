import type { Requirement } from "../../../contract/requirement.js";
import type { Definition, Reference, SourceFacts } from "../../../contract/source-facts.js";
import { definitionKey, referenceKey } from "../fact-codec.js";
import { type Chunk, type Located, RevisionCode, type SourceFile } from "./reader.js";

export interface EditedFile extends SourceFacts {
  path: string;
  language: string;
  text: string;
}

const NOT_STORED = -1;

/** A revision's code with some files replaced, added or deleted. Those are held in memory, each as one chunk. */
export class EditedCode extends RevisionCode {
  readonly #base: RevisionCode;
  readonly #hidden: Set<string>;
  readonly #edited: EditedFile[];

  constructor(base: RevisionCode, edited: EditedFile[], deleted: string[]) {
    super(base.database, base.manifest);
    this.#base = base;
    this.#edited = edited.toSorted((one, other) => (one.path < other.path ? -1 : 1));
    this.#hidden = new Set([...deleted, ...edited.map(({ path }) => path)]);
  }

  override file(path: string): SourceFile | undefined {
    const edited = this.#at(path);
    return edited ? describe(edited) : this.#hidden.has(path) ? undefined : this.#base.file(path);
  }

  override files(): readonly SourceFile[] {
    return [...this.#merge(this.#base.files(), (file) => [describe(file)])];
  }

  override definitions(name: string): Generator<Located<Definition>> {
    return this.#merge(this.#base.definitions(name), ({ path, definitions }) =>
      definitions.filter((found) => definitionKey(found) === name).map((found) => ({ ...found, path })),
    );
  }

  override references(name: string, inPath?: (path: string) => boolean): Generator<Located<Reference>> {
    return this.#merge(this.#base.references(name, inPath), ({ path, references }) =>
      inPath?.(path) === false
        ? []
        : references.filter((found) => referenceKey(found) === name).map((found) => ({ ...found, path })),
    );
  }

  override definitionsIn(file: SourceFile, first?: number, last?: number): Definition[] {
    return this.#at(file.path)?.definitions ?? this.#base.definitionsIn(file, first, last);
  }

  override referencesIn(file: SourceFile, first = 1, last = file.lineCount): Reference[] {
    const edited = this.#at(file.path)?.references.filter(({ line }) => line >= first && line <= last);
    return edited ?? this.#base.referencesIn(file, first, last);
  }

  override lines(file: SourceFile, first = 1, last = file.lineCount): string[] {
    const edited = this.#at(file.path);
    return edited
      ? linesOf(edited).slice(Math.max(first, 1) - 1, Math.max(last, 0))
      : this.#base.lines(file, first, last);
  }

  override chunksMeeting(requirement: Requirement): Iterable<Chunk> {
    return this.#merge(this.#base.chunksMeeting(requirement), ({ path, text }) => [{ id: NOT_STORED, path, text }]);
  }

  #at(path: string): EditedFile | undefined {
    return this.#edited.find((file) => file.path === path);
  }

  /** The index's items outside the edited files, with those of the edited files in their place in path order. */
  *#merge<Item extends { path: string }>(
    stored: Iterable<Item>,
    itemsOf: (file: EditedFile) => Item[],
  ): Generator<Item> {
    const waiting = [...this.#edited];
    for (const item of stored) {
      while (waiting[0] && waiting[0].path < item.path) yield* waiting.splice(0, 1).flatMap(itemsOf);
      if (!this.#hidden.has(item.path)) yield item;
    }
    yield* waiting.flatMap(itemsOf);
  }
}

const linesOf = ({ text }: EditedFile): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

function describe(file: EditedFile): SourceFile {
  const { path, language, unparsed, text } = file;
  const extent = { chunkCount: text ? 1 : 0, lineCount: linesOf(file).length };
  return { id: NOT_STORED, firstChunk: NOT_STORED, oid: "", path, language, unparsed, ...extent };
}
