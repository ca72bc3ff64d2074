import type { Bitmap } from "../../data/index/bitmap.js";
import { shortRefName } from "../../data/index/revisions.js";
import type { RevisionHistory } from "../history/revision-history.js";

const MAINLINE = /^refs\/(?:heads|remotes\/[^/]+)\/(?:main|master|mainline|trunk)$/;

interface Branch {
  name: string;
  tip: number;
  isMainline: boolean;
}

/** The repository's branches, as they stood when it was indexed. */
export class Branches {
  /** The commits of the branches named main, master, mainline or trunk; undefined if there is no such branch. */
  readonly mainline: Bitmap | undefined;
  readonly #branches: Branch[];
  readonly #firstHolders: Uint32Array;

  constructor(history: RevisionHistory) {
    const { graph } = history.reader;
    const branches = history.names.refs.flatMap(({ name, sha }) => {
      const tip = /^refs\/(?:heads|remotes)\/(?!.*\/HEAD$)/.test(name) ? history.idOf(sha) : undefined;
      return tip === undefined ? [] : { name: shortRefName(name), tip, isMainline: MAINLINE.test(name) };
    });
    // Mainlines come first, then shorter names, so that a release branch is preferred to its staging branches.
    this.#branches = branches.sort((a, b) => +b.isMainline - +a.isMainline || a.name.length - b.name.length);
    const mainlines = branches.flatMap(({ tip, isMainline }) => (isMainline ? tip : []));
    this.mainline = mainlines.length > 0 ? graph.ancestors(...mainlines) : undefined;
    this.#firstHolders = new Uint32Array(graph.size);
    for (const [at, { tip }] of this.#branches.entries()) {
      graph.walk([tip], (id) => {
        const isNew = this.#firstHolders[id] === 0;
        if (isNew) this.#firstHolders[id] = at + 1;
        return isNew;
      });
    }
  }

  /** The name of a branch that contains the commit, preferring the mainline. */
  holding(commit: number): string | null {
    return this.#branches[(this.#firstHolders[commit] ?? 0) - 1]?.name ?? null;
  }

  has(name: string): boolean {
    return this.#branches.some((branch) => branch.name === name);
  }
}
