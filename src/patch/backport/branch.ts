import type { NamedCommit } from "../../contract/operations/backport.js";
import type { Revision } from "../revision.js";
import { SOURCE_GLOBS, type Store } from "./store.js";

const MOST_USES = 500;

/** The revision that commits are backported to. */
export class Branch {
  /** The notes that came with the index's answers, and other caveats for the user. */
  readonly notes = new Set<string>();
  readonly #copies = new Map<string, { as: string | null } | undefined>();

  constructor(
    readonly store: Store,
    readonly commit: string,
    readonly revision: Pick<Revision, "query">,
  ) {
    store.searchWith(commit, (name) => this.#filesWith(name));
  }

  /** The files that use a name, from the index. For a common name, only some are listed, plus those that define it. */
  async #filesWith(name: string): Promise<string[]> {
    const uses = await this.revision.query("grep", { pattern: `\\b${name}\\b`, path: SOURCE_GLOBS, limit: MOST_USES });
    const definitions = uses.truncated ? (await this.revision.query("def", { name, limit: MOST_USES })).results : [];
    return [...new Set([...definitions, ...uses.results].map(({ path }) => path))];
  }

  /** Maps each of these upstream commits that the branch contains to its backport's hash, or null if unknown. */
  async held(shas: string[]): Promise<Map<string, string | null>> {
    const unknown = [...new Set(shas)].filter((sha) => !this.#copies.has(sha));
    if (unknown.length > 0) {
      const { present, notes } = await this.revision.query("missing-fixes", { commit: unknown, limit: 0 });
      for (const sha of unknown)
        this.#copies.set(
          sha,
          present.find((found) => found.sha === sha),
        );
      for (const note of notes) this.notes.add(note);
    }
    return new Map(shas.flatMap((sha) => (this.#copies.get(sha) ? [[sha, this.#copies.get(sha)?.as ?? null]] : [])));
  }

  async name(sha: string): Promise<NamedCommit> {
    return { sha, subject: (await this.store.git("log", "-1", "--no-notes", "--format=%s", sha, "--")).trimEnd() };
  }

  async parentOf(sha: string): Promise<string> {
    return (await this.store.git("rev-parse", `${sha}^`)).trim();
  }

  /** Sorts commits topologically, parents first. All of them must be reachable from `tips`. */
  async inOrder(shas: string[], tips = shas): Promise<string[]> {
    if (shas.length < 2) return shas;
    const history = await this.store.git("rev-list", "--topo-order", "--reverse", ...tips, `^${this.commit}`, "--");
    const places = new Map(shas.map((sha) => [sha, history.indexOf(sha)]));
    return shas.toSorted((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  }
}
