// Lists real backports that `git cherry-pick` cannot make, one JSON object a line. Needs git 2.38.
//   tsx bench/backport/mine.ts REPO UPSTREAM BRANCH... > cases.jsonl
// It writes a few unreferenced objects, so give it a clone of its own.
import { git, tryGit } from "../../src/data/git/git.js";
import { output } from "../processes.js";

const [repo = "", upstreamBranch = "", ...branches] = process.argv.slice(2);
const NOBODY = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"];

/** A backport keeps the author, the date and the subject. */
async function commitsByIdentity(range: string): Promise<Map<string, string>> {
  const log = await git(repo, ["log", "--no-merges", "--format=%H%ae %at %s", range, "--"]);
  return new Map(log.split("\n").flatMap((line) => (line ? [[line.slice(40), line.slice(0, 40)]] : [])));
}

function patchIds(shas: string[]): Map<string, string> {
  const diffs = output(repo, ["git", "diff-tree", "--stdin", "-p", "--", "*.c", "*.h"], `${shas.join("\n")}\n`);
  const rows = output(repo, ["git", "patch-id", "--stable"], diffs).split("\n");
  return new Map(rows.map((row) => [row.slice(41), row.slice(0, 40)]));
}

/** A merge with a commit that has the base's files and the upstream commit's parent is a cherry-pick. */
async function conflictsInC(upstream: string, base: string): Promise<boolean> {
  const ours = await git(repo, [...NOBODY, "commit-tree", "-m", "base", "-p", `${upstream}^`, `${base}^{tree}`]);
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", ours.trim(), upstream];
  return /\.[ch]$/m.test((await tryGit(repo, args)).stdout.toString());
}

const taken = new Set<string>();
for (const branch of branches) {
  const originals = await commitsByIdentity(`${branch}..${upstreamBranch}`);
  const pairs = [...(await commitsByIdentity(`${upstreamBranch}..${branch}`))].flatMap(([identity, backport]) => {
    const upstream = originals.get(identity);
    return upstream && !taken.has(upstream) ? [{ upstream, backport }] : [];
  });
  const ids = patchIds(pairs.flatMap(({ upstream, backport }) => [upstream, backport]));
  for (const { upstream, backport } of pairs) {
    if (ids.get(upstream) === ids.get(backport)) continue;
    const base = (await git(repo, ["rev-parse", `${backport}^`])).trim();
    if (!(await conflictsInC(upstream, base))) continue;
    taken.add(upstream);
    console.log(JSON.stringify({ upstream, base, backport }));
  }
}
