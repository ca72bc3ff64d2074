// `missing-fixes --upstream` beside `git cherry` on the same pair, each as a new process.
//
//   tsx bench/stable/speed.ts --home DIR --repo REPO --rev REV [--commits 10000] [--runs 5]
//
// Upstream is HEAD as it stood that many commits after the fork.
import { parseArgs } from "node:util";
import { git } from "../../src/data/git/git.js";
import { INDEX_OPTIONS, openHistory, percentile } from "../measure.js";
import { FAULTLINE, timeProcess } from "../processes.js";

const { values } = parseArgs({
  options: { ...INDEX_OPTIONS, commits: { type: "string", default: "10000" }, runs: { type: "string", default: "5" } },
});
const { home, evidence } = await openHistory(values);
const { repo, path, commit } = await evidence.locate(values);
evidence.close();

const line = (await git(path, ["rev-list", "--first-parent", "--reverse", `${commit}..HEAD`])).trim().split("\n");
const upstream = line[Number(values.commits) - 1] ?? line.at(-1) ?? "";
const count = (await git(path, ["rev-list", "--count", `${commit}..${upstream}`])).trim();
console.log(`${repo} at ${values.rev ?? commit}, ${count} upstream commits up to ${upstream.slice(0, 12)}`);

const ours = [...FAULTLINE, "--home", home, "missing-fixes", "--repo", repo, "--rev", commit, "--upstream", upstream];
const commands = {
  "git cherry": ["git", "cherry", commit, upstream],
  "missing-fixes": ours,
  "missing-fixes --limit 0": [...ours, "--limit", "0"],
};
for (const [name, command] of Object.entries(commands)) {
  // The first run fills the page cache.
  timeProcess(path, command);
  const times = Array.from({ length: Number(values.runs) }, () => timeProcess(path, command).milliseconds);
  console.log(`${name}: ${(percentile(times, 0.5) / 1000).toFixed(2)} s`);
}
