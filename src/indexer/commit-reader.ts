import { EnvironmentError } from "../contract/errors.js";
import type { FileChange, UnreadDiff } from "../contract/history-facts.js";
import { type DiffOutcome, DiffTree } from "../data/git/diff-tree.js";
import { type CommitHeader, HEADER_OPTIONS, parseCommitHeader } from "../data/git/log.js";
import { ObjectReader } from "../data/git/object-reader.js";
import { parseCommitPatch, parseMergePatch } from "../parse/diff/commit-patch.js";
import { isAbsent } from "../parse/diff/raw-line.js";

interface CommitChanges {
  changes: FileChange[];
  unread: UnreadDiff | null;
}

export type ReadCommit = CommitHeader & CommitChanges;

/** git's defaults, spelled out so that no setting changes them. */
const DIFF_OPTIONS = [
  ..."--no-commit-id -r --root --raw --no-abbrev --no-ext-diff --no-textconv --ignore-submodules=none".split(" "),
  ..."--diff-algorithm=myers --indent-heuristic --inter-hunk-context=0 -l1000".split(" "),
];
const PLAIN = ["-M", "-p", "-U0"];
/** One line of context is needed: with none, a combined diff leaves out unchanged lines in mid-hunk. */
const MERGE = ["-c", "-p", "-U1"];
const MOST_PATH_ARGUMENTS = 1000;
/**
 * A missing blob kills git. After this many failures, as in a blobless clone, each commit's blobs are checked first,
 * which is cheaper than restarting git.
 */
const FAILURES_BEFORE_CHECKING = 50;

const isMerge = ({ parents }: CommitHeader): boolean => parents.length > 1;
const parserFor = (commit: CommitHeader): typeof parseCommitPatch =>
  isMerge(commit) ? parseMergePatch : parseCommitPatch;

/** Reads commits with their diffs, through git processes that last as long as its thread. */
export class CommitReader {
  readonly #folder: string;
  readonly #objects: ObjectReader;
  readonly #headers: DiffTree;
  readonly #plain: DiffTree;
  readonly #merges: DiffTree;
  readonly #mergesWithRenames: DiffTree;
  /** Lists files without reading any blob. */
  readonly #listings: DiffTree;
  #failures = 0;

  constructor(folder: string) {
    this.#folder = folder;
    this.#objects = new ObjectReader(folder, "headers");
    this.#headers = new DiffTree(folder, HEADER_OPTIONS);
    this.#plain = this.#diffTree(...PLAIN);
    this.#merges = this.#diffTree(...MERGE, "--no-renames");
    this.#mergesWithRenames = this.#diffTree(...MERGE, "-M", "--combined-all-paths");
    this.#listings = this.#diffTree("-c", "--no-renames");
  }

  async *read(shas: string[]): AsyncGenerator<ReadCommit> {
    const commits: CommitHeader[] = [];
    for await (const outcome of this.#headers.read(shas)) {
      if ("failure" in outcome) throw unreadable(outcome.sha);
      commits.push(parseCommitHeader(outcome.sha, outcome.output));
    }
    const doomed = this.#failures > FAILURES_BEFORE_CHECKING ? await this.#lackingBlobs(commits) : new Set();
    const readable = commits.filter((commit) => !doomed.has(commit));
    const plain = this.#plain.read(readable.flatMap((commit) => (isMerge(commit) ? [] : commit.sha)));
    const merges = this.#merges.read(readable.flatMap((commit) => (isMerge(commit) ? commit.sha : [])));
    try {
      for (const commit of commits) {
        const outcome: DiffOutcome = doomed.has(commit)
          ? { sha: commit.sha, failure: "unreadable" }
          : (await (isMerge(commit) ? merges : plain).next()).value;
        yield { ...commit, ...(await this.#interpret(commit, outcome)) };
      }
    } finally {
      await Promise.all([plain.return(undefined), merges.return(undefined)]);
    }
  }

  #diffTree(...options: string[]): DiffTree {
    return new DiffTree(this.#folder, [...DIFF_OPTIONS, ...options]);
  }

  async #interpret(commit: CommitHeader, outcome: DiffOutcome): Promise<CommitChanges> {
    if ("failure" in outcome) return this.#salvage(commit, outcome.failure);
    if (!isMerge(commit)) return { changes: parseCommitPatch(outcome.output), unread: null };
    // Finding renames in every merge would cost more than all other commits together. It matters only where a
    // parent lacks a file, which may have been renamed on one side and edited on the other.
    const changes = parseMergePatch(outcome.output);
    const mayRename = changes.some(({ oid, oldOid }) => isAbsent(oldOid) && !isAbsent(oid));
    const renamed = mayRename && (await this.#mergesWithRenames.readOne(commit.sha));
    return { changes: renamed ? parseMergePatch(renamed) : changes, unread: null };
  }

  /** The commit's files, with the diffs of those whose blobs are at hand. */
  async #salvage(commit: CommitHeader, failure: "too-large" | "unreadable"): Promise<CommitChanges> {
    const parse = parserFor(commit);
    const listing = await this.#listings.readOne(commit.sha);
    const listed = listing ? parse(listing) : [];
    if (failure === "too-large") return { changes: listed, unread: "too-large" };

    // Fail if the commit itself is gone, as when the repository was moved: a partial record would never be reread.
    if (!listing && !(await this.#objects.read(commit.sha))) throw unreadable(commit.sha);
    this.#failures++;
    const damaged = await this.#damagedPaths(listed);
    if (listing && damaged.size === 0) throw unreadable(commit.sha);
    const intact = [...new Set(listed.flatMap(({ path }) => (damaged.has(path) ? [] : path)))];
    if (intact.length === 0 || intact.length > MOST_PATH_ARGUMENTS) return { changes: listed, unread: "missing-blobs" };

    const narrowed = this.#diffTree(...(isMerge(commit) ? MERGE : PLAIN), "--", ...intact);
    const rest = await narrowed.readOne(commit.sha).finally(() => narrowed.close());
    const lacking = listed.filter(({ path }) => damaged.has(path));
    return { changes: rest ? [...parse(rest), ...lacking] : listed, unread: "missing-blobs" };
  }

  async #lackingBlobs(commits: CommitHeader[]): Promise<Set<CommitHeader>> {
    const lacking = new Set<CommitHeader>();
    for (const commit of commits) {
      const listing = await this.#listings.readOne(commit.sha);
      if (!listing || (await this.#damagedPaths(parserFor(commit)(listing))).size > 0) lacking.add(commit);
    }
    return lacking;
  }

  async #damagedPaths(changes: FileChange[]): Promise<Set<string>> {
    const damaged = new Set<string>();
    const checks = changes.flatMap(({ path, oid, oldOid }) =>
      [oid, oldOid].map(async (wanted) => {
        if (!isAbsent(wanted) && !(await this.#objects.read(wanted))) damaged.add(path);
      }),
    );
    await Promise.all(checks);
    return damaged;
  }
}

function unreadable(sha: string): EnvironmentError {
  return new EnvironmentError(
    "tool-failed",
    `git could not show commit ${sha}.`,
    "Check the repository with `git fsck`, and index again.",
  );
}
