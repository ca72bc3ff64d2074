import type { Client } from "../contract/client.js";
import type { Crash } from "../contract/crash.js";
import { CallerError } from "../contract/errors.js";
import type { Triage } from "../contract/operations/crash.js";
import type { Supervision } from "../contract/progress.js";
import { type QueryName, type QueryOutput, type QueryRequest, takesPatch } from "../contract/queries.js";
import type { Validator } from "../contract/validation.js";
import type { SavedCase } from "../data/cases/saved-case.js";
import { readCommitText } from "../data/git/commit-text.js";
import { findCommit } from "../data/git/repository.js";
import { readTreeFile } from "../data/git/tree-files.js";
import { textOf } from "../parse/diff/bytes.js";
import { changesOf, diffOf, type FileChange, pathsOf } from "../patch/changes.js";
import { isAncestor } from "../patch/named-commit.js";
import type { KnownCommit } from "../patch/revision.js";
import type { Reader } from "./tools/tool.js";

/** The dependencies of a case. The abort signal and the progress callback are passed to the lab. */
export interface CaseParts extends Supervision {
  home: string;
  client: Client;
  /** The clone's folder. It is only read. */
  repository: string;
  /** Called when something is first built. */
  lab(): Promise<Validator>;
  unsandboxed?: boolean | undefined;
}

const NEAR_FILES = 5;

/** One crash that is being worked on. Every query is answered as of the case's revision, with its edits applied. */
export class Case implements Reader {
  readonly triage: Triage;
  readonly laterFixes: boolean;
  readonly nearFiles: string[];

  constructor(
    readonly saved: SavedCase,
    readonly parts: CaseParts,
    /** A commit that is being backported. Its history may be read too. */
    private readonly upstream?: string,
  ) {
    this.triage = saved.record.triage;
    this.laterFixes = saved.record.laterFixes;
    this.nearFiles = this.triage.files.slice(0, NEAR_FILES).map(({ path }) => path);
  }

  get clone(): { repository: string; commit: string } {
    return { repository: this.parts.repository, commit: this.triage.commit };
  }

  /** Whether the report's line numbers may be those of this revision. */
  get linesFit(): boolean {
    return this.triage.tree.match !== "different" && !this.triage.tree.linesOff;
  }

  /** The fields that every answer carries: the case, the repository, the commit and the notes. */
  answer(notes: string[] = []): { case: string; repo: string; commit: string; notes: string[] } {
    return { case: this.saved.id, repo: this.triage.repo, commit: this.triage.commit, notes };
  }

  changes(): Promise<FileChange[]> {
    return changesOf(this.saved.diff(), this.parts.repository, this.triage.commit);
  }

  query<Name extends QueryName>(name: Name, input: QueryRequest<Name>): Promise<QueryOutput<Name>> {
    const edits = takesPatch(name) ? { patch: textOf(this.saved.diff()) || undefined } : {};
    return this.parts.client.query(name, { ...edits, ...input, repo: this.triage.repo, rev: this.triage.commit });
  }

  editedPaths(): string[] {
    return pathsOf(this.saved.diff());
  }

  crashToMark(path: string): Crash | undefined {
    return this.linesFit && !this.editedPaths().includes(path) ? this.triage.crash : undefined;
  }

  async findCommit(name: string): Promise<KnownCommit | undefined> {
    const { repository, commit } = this.clone;
    const sha = await findCommit(repository, name);
    if (!sha) return undefined;
    const isBefore = async (tip: string | undefined): Promise<boolean> =>
      tip !== undefined && isAncestor(repository, sha, tip);
    if (!(this.laterFixes || (await isBefore(commit)) || (await isBefore(this.upstream)))) return undefined;
    const { subject, body } = await readCommitText(repository, sha);
    return { sha, subject, message: `${subject}\n\n${body}` };
  }

  async otherVersion(path: string, rev: string): Promise<{ commit: string; patch: string | undefined }> {
    const { repository, commit } = this.clone;
    // Git's other revision syntax, such as `:/text`, is refused, as it searches commits that may have to stay hidden.
    const other = /^\w[\w./+-]*([~^]\d*)*$/.test(rev) && (await this.findCommit(rev.replace(/^HEAD\b/, commit)));
    if (!other) throw new CallerError("not-found", `This revision's history has no "${rev}".`, "Give a hash or a tag.");
    const [now, then] = await Promise.all([commit, other.sha].map((side) => readTreeFile(repository, side, path)));
    if (!then) {
      throw new CallerError("not-found", `There is no ${path} at ${rev}.`, "`commits` with `name` shows where it was.");
    }
    const diff = await diffOf([{ path, before: now?.bytes ?? null, after: then.bytes, executable: false }]);
    return { commit: other.sha, patch: textOf(diff) || undefined };
  }
}
