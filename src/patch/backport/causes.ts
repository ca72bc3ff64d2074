import type { ShownConflict } from "../../contract/operations/backport.js";
import { Site } from "../merge/site.js";
import type { Branch } from "./branch.js";
import type { Conflict, Lines } from "./carry.js";
import { Tree } from "./tree.js";

const MOST_CAUSES = 12;
/** Causes are found for only this many conflicts, since each costs two walks through the history. */
export const MOST_EXPLAINED = 20;

const LOG = [
  "log",
  "--no-merges",
  "--no-notes",
  "--no-patch",
  "--no-ext-diff",
  "--no-textconv",
  "--format=%H",
  `-${MOST_CAUSES}`,
];

const hashesIn = (log: string): string[] => log.match(/^[0-9a-f]{40,64}$/gm) ?? [];

/** The commits that the tree's commit has and `other` lacks, and that changed these lines or the gaps beside them. */
async function changesTo(tree: Tree, other: string, { path, start, end }: Lines): Promise<string[]> {
  const length = (await tree.source(path))?.lines.length ?? 0;
  if (length === 0) return [];
  const range = `${Math.min(length, Math.max(1, start))},${Math.min(length, end + 1)}`;
  return hashesIn(await tree.store.git(...LOG, "-L", `${range}:${path}`, tree.commit, `^${other}`));
}

/** The upstream commits before `sha` that made its code differ from the branch's there, newest first. */
export async function upstreamCauses(branch: Branch, sha: string, { upstream }: Conflict): Promise<string[]> {
  if (!upstream) return [];
  const { store, commit } = branch;
  const parent = await branch.parentOf(sha);
  if ("start" in upstream) return changesTo(new Tree(store, parent), commit, upstream);
  const pickaxe = upstream.name ? ["-G", `(^|[^[:alnum:]_])${upstream.name}([^[:alnum:]_]|$)`] : [];
  const search = async (options: string[]): Promise<string[]> =>
    hashesIn(await store.git(...LOG.slice(0, -1), "--follow", ...options, parent, `^${commit}`, "--", upstream.path));
  const found = await search(pickaxe);
  // The oldest commit that mentions a name introduced it. A header need not mention its own name, hence the fallback.
  if (upstream.name) return (found.length > 0 ? found : await search([])).reverse().slice(0, MOST_CAUSES);
  return found.slice(0, MOST_CAUSES);
}

async function branchCauses(tree: Tree, sha: string, lines: Lines | undefined): Promise<string[]> {
  if (!lines) return [];
  const committed = new Tree(tree.store, tree.commit);
  const [now, then] = await Promise.all([tree.source(lines.path), committed.source(lines.path)]);
  if (!now || !then) return [];
  // Earlier patches of the series may have moved the lines.
  const range = now.bytes === then.bytes ? lines : new Site(now, then).around(lines).to;
  return changesTo(committed, sha, { ...lines, ...range });
}

/** Adds to each conflict the commits that caused it, except those on both sides or in `applied`, the series so far. */
export async function withCauses(
  branch: Branch,
  tree: Tree,
  { sha, applied }: { sha: string; applied: string[] },
  conflicts: Conflict[],
): Promise<ShownConflict[]> {
  const shown: ShownConflict[] = [];
  for (const conflict of conflicts) {
    const { path, line, definition, reason, text } = conflict;
    const isExplained = shown.length < MOST_EXPLAINED;
    const theirs = isExplained ? await upstreamCauses(branch, sha, conflict) : [];
    const ours = isExplained ? await branchCauses(tree, sha, conflict.branch) : [];
    const held = await branch.held(theirs);
    const sides = [
      ...theirs
        .filter((cause) => !held.has(cause) && !applied.includes(cause))
        .map((cause) => [cause, "upstream"] as const),
      ...ours.filter((cause) => ![...held.values()].includes(cause)).map((cause) => [cause, "branch"] as const),
    ];
    const causes = await Promise.all(sides.map(async ([cause, side]) => ({ ...(await branch.name(cause)), side })));
    shown.push({ path, line, definition, reason, text, causes });
  }
  return shown;
}
