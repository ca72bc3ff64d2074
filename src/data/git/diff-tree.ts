import { MAX_DIFF_BYTES } from "../../contract/history-facts.js";
import { type GitProcess, NO_SETTINGS, startGit } from "./git.js";

/**
 * Sent after each hash to mark the end of its output: git echoes a line that is not a hash, and flushes. No line of a
 * diff starts with this character.
 */
const END_OF_COMMIT = "#";
const [END_BYTE, LINE_FEED] = [END_OF_COMMIT.charCodeAt(0), 0x0a];
/** git never frees a commit or a root tree that it has read, so a process is replaced after this many. */
const COMMITS_PER_PROCESS = 4000;

export type DiffOutcome = { sha: string; output: Buffer } | { sha: string; failure: "too-large" | "unreadable" };

interface Running {
  git: GitProcess;
  output: AsyncIterator<Buffer>;
  commits: number;
}

/**
 * One long-lived `git diff-tree --stdin`. Starting it anew for each batch would empty git's caches, and every fork
 * makes all of this process's memory fault in again.
 */
export class DiffTree {
  readonly #folder: string;
  readonly #options: string[];
  #running: Running | undefined;

  constructor(folder: string, options: string[]) {
    this.#folder = folder;
    this.#options = options;
  }

  /** Yields each commit's output in order. If a commit kills git or its diff is too large, only that commit fails. */
  async *read(shas: string[]): AsyncGenerator<DiffOutcome> {
    if (this.#running && this.#running.commits >= COMMITS_PER_PROCESS) this.close();
    let next = 0;
    try {
      while (next < shas.length) {
        this.#running ??= this.#start();
        this.#running.commits += shas.length - next;
        const { git, output } = this.#running;
        git.child.stdin.write(
          shas
            .slice(next)
            .map((sha) => `${sha}\n${END_OF_COMMIT}\n`)
            .join(""),
        );
        const splitter = new CommitSplitter();
        while (next < shas.length && splitter.pendingBytes <= MAX_DIFF_BYTES) {
          const { done, value } = await output.next();
          if (done) break;
          for (const commit of splitter.push(value)) yield { sha: shas[next++] ?? "", output: commit };
        }
        if (next === shas.length) break;
        this.close();
        await git.ended;
        yield { sha: shas[next++] ?? "", failure: splitter.pendingBytes > MAX_DIFF_BYTES ? "too-large" : "unreadable" };
      }
    } finally {
      // Kill git if the caller stopped early, or its remaining output would be taken for the next request's.
      if (next < shas.length) this.close();
    }
  }

  async readOne(sha: string): Promise<Buffer | undefined> {
    for await (const outcome of this.read([sha])) if ("output" in outcome) return outcome.output;
    return undefined;
  }

  close(): void {
    this.#running?.git.child.kill();
    this.#running?.git.child.stdout.destroy();
    this.#running = undefined;
  }

  #start(): Running {
    // The user's config is off, since even diff-tree obeys `diff.default.xfuncname` and `diff.default.binary`.
    const git = startGit(this.#folder, ["diff-tree", "--stdin", ...this.#options], { env: NO_SETTINGS });
    return { git, output: git.child.stdout[Symbol.asyncIterator](), commits: 0 };
  }
}

class CommitSplitter {
  pendingBytes = 0;
  #parts: Buffer[] = [];
  #atLineStart = true;

  /** The commits that this piece of output completes. */
  push(data: Buffer): Buffer[] {
    const commits: Buffer[] = [];
    let start = 0;
    for (let at = data.indexOf(END_BYTE); at >= 0; at = data.indexOf(END_BYTE, at + 1)) {
      if (!(at === 0 ? this.#atLineStart : data[at - 1] === LINE_FEED)) continue;
      const commit = Buffer.concat([...this.#parts, data.subarray(start, at)]);
      // Drop the line feed that is left over from the previous commit's end marker.
      commits.push(commit[0] === LINE_FEED ? commit.subarray(1) : commit);
      [this.#parts, this.pendingBytes, start] = [[], 0, at + 1];
    }
    this.#parts.push(data.subarray(start));
    this.pendingBytes += data.length - start;
    this.#atLineStart = data.at(-1) === LINE_FEED;
    return commits;
  }
}
