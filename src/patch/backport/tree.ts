import { isSource } from "../../lab/review/policy.js";
import type { Source } from "../merge/source.js";
import type { Entry, Store } from "./store.js";

/** New versions by path; undefined for a file that is deleted. */
export type Edits = ReadonlyMap<string, Entry | undefined>;

export const isTextFile = (entry: Entry | undefined): entry is Entry =>
  entry?.mode.startsWith("100") === true && !entry.bytes.includes("\0");

/** A commit's files with some patches applied, in memory. */
export class Tree {
  constructor(
    readonly store: Store,
    readonly commit: string,
    readonly edits: Edits = new Map(),
  ) {}

  with(edits: Edits): Tree {
    return new Tree(this.store, this.commit, new Map([...this.edits, ...edits]));
  }

  async read(path: string): Promise<Entry | undefined> {
    return this.edits.has(path) ? this.edits.get(path) : this.store.read(this.commit, path);
  }

  async source(path: string): Promise<Source | undefined> {
    const entry = await this.read(path);
    return isTextFile(entry) ? this.store.source(path, entry.bytes) : undefined;
  }

  /** For each name, the C files that contain it as a word, even if only in a comment. */
  async filesWith(names: string[]): Promise<Map<string, string[]>> {
    const found = await this.store.filesWith(this.commit, names);
    return new Map(
      names.map((name) => {
        const word = new RegExp(`\\b${name}\\b`);
        const edited = [...this.edits].filter(([path, entry]) => isSource(path) && word.test(entry?.bytes ?? ""));
        const others = (found.get(name) ?? []).filter((path) => !this.edits.has(path));
        return [name, [...edited.map(([path]) => path), ...others]];
      }),
    );
  }
}
