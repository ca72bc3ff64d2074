import { CallerError } from "../contract/errors.js";
import { RevisionCode } from "../data/index/code/reader.js";
import { type Revision, readManifest } from "../data/index/revisions.js";
import { RevisionHistory } from "./history/revision-history.js";
import type { OpenIndex } from "./open-index.js";

/** An index as of one revision. The object is replaced whenever the index is written, so it is a safe cache key. */
export class Snapshot {
  readonly index: OpenIndex;
  readonly revision: Revision;
  #code: RevisionCode | undefined;
  #history: RevisionHistory | undefined;

  constructor(index: OpenIndex, revision: Revision, editedCode?: RevisionCode) {
    this.#code = editedCode;
    this.index = index;
    this.revision = revision;
  }

  get hasCode(): boolean {
    return this.revision.fileCount !== null;
  }

  get hasHistory(): boolean {
    return this.revision.commitCount !== null;
  }

  get code(): RevisionCode {
    if (!this.#code) {
      const manifest = readManifest(this.index.database, this.revision.sha);
      if (!manifest) throw this.#lacks("code");
      this.#code = new RevisionCode(this.index.database, manifest);
    }
    return this.#code;
  }

  get history(): RevisionHistory {
    if (!this.#history) {
      const [tip] = this.hasHistory ? this.index.history.withHash(this.revision.sha) : [];
      if (tip === undefined) throw this.#lacks("history");
      this.#history = new RevisionHistory(this.index.history, this.index.names, tip);
    }
    return this.#history;
  }

  /**
   * The id of the commit that a hash or a ref names. Refs are resolved in the repository, as the index's may be stale.
   */
  async findCommit(name: string, all: boolean): Promise<number> {
    const current = /^[0-9a-f]{7,}$/i.test(name) ? undefined : await this.index.currentCommit(name);
    return this.history.find(name, all, current);
  }

  /** The fields with which every answer names its source. */
  answer(notes: string[] = []): { repo: string; commit: string; notes: string[] } {
    return { repo: this.index.location.name, commit: this.revision.sha, notes };
  }

  #lacks(stage: "code" | "history"): CallerError {
    const [repo, rev] = [this.index.location.name, this.index.names.tagOrHash(this.revision.sha)];
    const remedy = `Run \`faultline index ${repo} --rev ${rev} --only ${stage}\`.`;
    return new CallerError("not-indexed", `The ${stage} of ${repo} at ${rev} is not indexed.`, remedy);
  }
}
