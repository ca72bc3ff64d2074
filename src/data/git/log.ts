import { join } from "node:path";
import { MAX_DIFF_BYTES } from "../../contract/history-facts.js";
import { git, gitFailure, startGit, tryGit } from "./git.js";

export interface CommitHeader {
  sha: string;
  parents: string[];
  /** In seconds. */
  date: number;
  author: string;
  authorDate: number;
  subject: string;
  message: string;
}

/** Hashes in one buffer: as strings, those of Linux would take a hundred megabytes. */
export class CommitList {
  readonly #lines: Buffer;
  readonly #width: number;

  constructor(lines: Buffer) {
    this.#lines = lines;
    this.#width = lines.indexOf("\n") + 1 || 1;
  }

  get length(): number {
    return this.#lines.length / this.#width;
  }

  slice(start: number, end: number): string[] {
    return this.#lines
      .toString("latin1", start * this.#width, end * this.#width)
      .split("\n")
      .slice(0, -1);
  }
}

/** The ancestors of `tips` that are not ancestors of `known`, parents first. */
export async function listCommits(
  folder: string,
  tips: string[],
  known: string[],
  signal?: AbortSignal,
): Promise<CommitList> {
  const args = ["rev-list", "--topo-order", "--reverse", "--ignore-missing", "--stdin"];
  const input = [...tips, ...known.map((sha) => `^${sha}`)].join("\n");
  const { ok, stdout, stderr } = await tryGit(folder, args, { input, signal });
  if (!ok) throw gitFailure(folder, args, stderr);
  return new CommitList(stdout);
}

export async function readCommitHeaders(folder: string, shas: string[]): Promise<CommitHeader[]> {
  const format = "--format=%H%x00%P%x00%ct%x00%an <%ae>%x00%at%x00%s%x00%B%x00";
  const args = ["rev-list", "--no-walk=unsorted", "--encoding=UTF-8", format, "--stdin"];
  const fields = (await git(folder, args, { input: shas.join("\n") })).split("\0");
  return shas.map((sha, at) => {
    const [, parents = "", date, author = "", authorDate, subject = "", message = ""] = fields.slice(
      at * 7,
      at * 7 + 7,
    );
    return {
      sha,
      parents: parents.split(" ").filter(Boolean),
      date: Number(date),
      author,
      authorDate: Number(authorDate),
      subject,
      message: message.trimEnd(),
    };
  });
}

/** git's defaults, spelled out so that no setting changes them. */
const DIFF_TREE = [
  ...[
    "diff-tree",
    "--stdin",
    "--no-commit-id",
    "-r",
    "--root",
    "--raw",
    "--no-abbrev",
    "--no-ext-diff",
    "--no-textconv",
  ],
  ...["--diff-algorithm=myers", "--indent-heuristic", "--inter-hunk-context=0", "--ignore-submodules=none", "-l1000"],
];

/** git echoes an input line that is no hash, and flushes. No line of a diff starts like this one. */
const END_OF_COMMIT = "#\n";

export type DiffOutcome = { sha: string; output: Buffer } | { sha: string; failure: "too-large" | "unreadable" };

/** Each commit's `git diff-tree` output, in order. A commit that kills git, or whose diff is too large, costs only itself. */
export async function* streamDiffs(gitFolder: string, shas: string[], options: string[]): AsyncGenerator<DiffOutcome> {
  for (let next = 0; next < shas.length; ) {
    const input = shas
      .slice(next)
      .map((sha) => `${sha}\n${END_OF_COMMIT}`)
      .join("");
    // Without a work tree or an index, the checkout's .gitattributes cannot change the diffs.
    const env = { GIT_DIR: gitFolder, GIT_INDEX_FILE: join(gitFolder, "no-index") };
    const { child, ended } = startGit(gitFolder, ["--bare", ...DIFF_TREE, ...options], { input, env });
    let parts: Buffer[] = [];
    let bytes = 0;
    let atLineStart = true;
    try {
      for await (const data of child.stdout as AsyncIterable<Buffer>) {
        let start = 0;
        for (let end = findEnd(data, 0, atLineStart); end >= 0; end = findEnd(data, start, false)) {
          yield { sha: shas[next++] ?? "", output: Buffer.concat([...parts, data.subarray(start, end)]) };
          [parts, bytes, start] = [[], 0, end + 1];
        }
        parts.push(data.subarray(start));
        bytes += data.length - start;
        atLineStart = data.at(-1) === 0x0a;
        if (bytes > MAX_DIFF_BYTES) break;
      }
    } finally {
      child.kill();
    }
    await ended;
    if (next < shas.length)
      yield { sha: shas[next++] ?? "", failure: bytes > MAX_DIFF_BYTES ? "too-large" : "unreadable" };
  }
}

function findEnd(data: Buffer, from: number, atLineStart: boolean): number {
  let at = data.indexOf(0x23, from);
  while (at >= 0 && !(at === 0 ? atLineStart : data[at - 1] === 0x0a)) at = data.indexOf(0x23, at + 1);
  return at;
}
