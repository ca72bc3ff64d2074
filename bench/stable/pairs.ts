// Pairs of releases of a stable branch, and what git alone says that its maintainers took between them.
import { git } from "../../src/data/git/git.js";

/** A pair with fewer is a security release, whose score is mostly chance. */
const FEWEST_TAKEN = 10;
const TRAILER = /(?:cherry picked from commit|upstream commit) ([0-9a-f]{40})|^commit ([0-9a-f]{40}) upstream/im;

export interface LoggedCommit {
  sha: string;
  subject: string;
  message: string;
}

export interface Pair {
  from: string;
  to: string;
  /** The mainline as it stood on the day of `to`. */
  upstream: string;
  /** The branch's own commits up to `from`, and upstream's since the fork. */
  before: LoggedCommit[];
  offered: LoggedCommit[];
  /** Upstream's hashes of the commits that `to` gained. */
  taken: Set<string>;
}

async function log(folder: string, range: string): Promise<LoggedCommit[]> {
  const text = await git(folder, ["log", "--no-merges", "-z", "--format=%H%n%s%n%B", range]);
  return text
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [sha = "", subject = "", ...message] = entry.split("\n");
      return { sha, subject, message: message.join("\n") };
    });
}

/** The upstream commit of each backport: the one in its trailer, or else the only one with its subject. */
export function originalsOf(backports: LoggedCommit[], offered: LoggedCommit[]): Set<string> {
  const hashes = new Set(offered.map(({ sha }) => sha));
  const bySubject = new Map<string, string | null>();
  for (const { sha, subject } of offered) bySubject.set(subject, bySubject.has(subject) ? null : sha);
  return new Set(
    backports.flatMap(({ subject, message }) => {
      const [, picked, marked] = TRAILER.exec(message) ?? [];
      const named = picked ?? marked;
      return (named && hashes.has(named) ? named : bySubject.get(subject)) ?? [];
    }),
  );
}

/** The tag with its last number raised by one; a `.1` is added to a first release that has no third number. */
function nextRelease(tag: string): string {
  const [, series, patch = "0"] = /^(\D*\d+\.\d+)(?:\.(\d+))?$/.exec(tag) ?? [];
  return series ? `${series}.${Number(patch) + 1}` : "";
}

export async function readPair(folder: string, from: string, to: string): Promise<Pair> {
  const date = (await git(folder, ["log", "-1", "--format=%cI", to])).trim();
  const upstream = (await git(folder, ["rev-list", "-1", "--first-parent", `--before=${date}`, "HEAD"])).trim();
  const [before, offered] = [await log(folder, `${upstream}..${from}`), await log(folder, `${from}..${upstream}`)];
  const earlier = originalsOf(before, offered);
  const gained = originalsOf(await log(folder, `${from}..${to}`), offered);
  return { from, to, upstream, before, offered, taken: new Set([...gained].filter((sha) => !earlier.has(sha))) };
}

/** Each of these releases with the one after it. */
export async function* readPairs(folder: string, releases: string[]): AsyncGenerator<Pair> {
  const tags = new Set((await git(folder, ["tag", "--list"])).split("\n"));
  for (const from of releases.toSorted(new Intl.Collator("en", { numeric: true }).compare)) {
    if (!tags.has(nextRelease(from))) continue;
    const pair = await readPair(folder, from, nextRelease(from));
    if (pair.taken.size >= FEWEST_TAKEN) yield pair;
  }
}
