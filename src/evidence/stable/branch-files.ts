import QuickLRU from "quick-lru";
import type { Bitmap } from "../../data/index/bitmap.js";
import { chunkBytes, type SourceFile } from "../../data/index/code/reader.js";
import type { Snapshot } from "../snapshot.js";
import { append } from "./commit-table.js";
import { withoutSpace } from "./diffs.js";

const KEPT_FILES = 2000;
/** Past this many paths, reading the whole file list is faster than looking up each. */
const FEW_PATHS = 1000;

/** A file's lines that are not blank, without their white space. */
export class FileText {
  readonly #text: string;
  #lines: string[] | undefined;

  constructor(text: string) {
    this.#text = `\n${withoutSpace(text)}\n`;
  }

  get lines(): string[] {
    this.#lines ??= this.#text.split("\n").filter(Boolean);
    return this.#lines;
  }

  has(line: string): boolean {
    return this.#text.includes(`\n${line}\n`);
  }

  /** The indexes at which `run` occurs as consecutive lines. */
  placesOf(run: readonly string[]): number[] {
    const [first = ""] = run;
    const places: number[] = [];
    for (let at = this.lines.indexOf(first); at >= 0; at = this.lines.indexOf(first, at + 1)) {
      if (run.every((line, offset) => this.lines[at + offset] === line)) places.push(at);
    }
    return places;
  }
}

/** Finds the revision's files by the paths that they have on another branch, following renames. */
export class BranchFiles {
  readonly #snapshot: Snapshot;
  readonly #theirs: Bitmap;
  readonly #files = new Map<string, SourceFile | undefined>();
  readonly #texts = new QuickLRU<number, FileText>({ maxSize: KEPT_FILES });
  #listing: Map<string, SourceFile> | undefined;
  #otherNames: Map<string, string[]> | undefined;

  /** `theirs` holds the other branch's commits. */
  constructor(snapshot: Snapshot, theirs: Bitmap) {
    this.#snapshot = snapshot;
    this.#theirs = theirs;
  }

  find(path: string): SourceFile | undefined {
    if (!this.#files.has(path)) this.#files.set(path, this.#follow(path));
    return this.#files.get(path);
  }

  text(file: SourceFile): FileText {
    const text = this.#texts.get(file.id) ?? new FileText(this.#read(file));
    this.#texts.set(file.id, text);
    return text;
  }

  #read({ firstChunk, chunkCount }: SourceFile): string {
    const { database } = this.#snapshot.code;
    return Array.from({ length: chunkCount }, (_, at) => chunkBytes(database, firstChunk + at).toString()).join("");
  }

  #follow(path: string): SourceFile | undefined {
    const names = new Set([path]);
    // Iterating a Set also visits entries added during the loop, so this follows chains of renames.
    for (const name of names) {
      const file = this.#fileAt(name);
      if (file) return file;
      this.#otherNames ??= this.#readRenames();
      for (const other of this.#otherNames.get(name) ?? []) names.add(other);
    }
    return undefined;
  }

  #fileAt(path: string): SourceFile | undefined {
    const { code } = this.#snapshot;
    if (this.#files.size > FEW_PATHS) this.#listing ??= new Map(code.files().map((file) => [file.path, file]));
    return this.#listing ? this.#listing.get(path) : code.file(path);
  }

  /**
   * Maps a path to the paths to try next. The other branch's renames are followed backwards, the revision's forwards.
   */
  #readRenames(): Map<string, string[]> {
    const { reader, ancestors } = this.#snapshot.history;
    const oneSided = reader.renames().filter(({ id }) => {
      const commit = reader.graph.commitOfChange(id);
      return this.#theirs.has(commit) !== ancestors.has(commit);
    });
    const names = new Map<string, string[]>();
    for (const { commit, path, oldPath } of reader.changes(oneSided.map(({ id }) => id))) {
      if (ancestors.has(commit)) append(names, oldPath, path);
      else append(names, path, oldPath);
    }
    return names;
  }
}
