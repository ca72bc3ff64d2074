import { gitFailure, tryGit } from "./git.js";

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
class CommitList {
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

// Every line is indented, so that no message can pass for the end of the commit's output.
export const HEADER_OPTIONS = [
  "-s",
  "--always",
  "--encoding=UTF-8",
  "--format= %P%n %ct%n %an <%ae>%n %at%n %s%n%w(0,1,1)%B",
];

/** Reads what `git diff-tree` prints with `HEADER_OPTIONS`. */
export function parseCommitHeader(sha: string, output: Buffer): CommitHeader {
  const [parents = "", date, author = "", authorDate, subject = "", ...body] = output.toString().slice(1).split(/\n ?/);
  return {
    sha,
    parents: parents.split(" ").filter(Boolean),
    date: Number(date),
    author,
    authorDate: Number(authorDate),
    subject,
    message: body.join("\n").trimEnd(),
  };
}
