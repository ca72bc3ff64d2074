// Scores a merge tool on the cases of mine.ts. A patch is right if it leaves every C file as the maintainers' does,
// comments and white space aside. It needs no index, and so does not ask whether a commit is present.
//   tsx bench/backport/score.ts REPO cases.jsonl [--mergiraf PROGRAM]
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { z } from "zod";
import { withoutComments } from "../../src/parse/source/comments.js";
import { carry, isOffered } from "../../src/patch/backport/carry.js";
import { locate, newPath } from "../../src/patch/backport/moves.js";
import { type Entry, Store } from "../../src/patch/backport/store.js";
import { type Edits, Tree } from "../../src/patch/backport/tree.js";
import { withFiles } from "../../src/patch/scratch-files.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { mergiraf: { type: "string" } } });
const [repo = "", file = ""] = positionals;
const realBackport = z.object({ upstream: z.string(), base: z.string(), backport: z.string() });

const isC = (path: string): boolean => /\.[ch]$/.test(path);
const codeOf = (entry: Entry | undefined): string => withoutComments(entry?.bytes ?? "").replace(/\s+/g, "");

async function withFaultline(tree: Tree, parent: string, upstream: string): Promise<Edits | undefined> {
  const carried = await carry(tree, parent, upstream);
  return isOffered(carried) && carried.edits.size > 0 ? carried.edits : undefined;
}

/** As git would with Mergiraf as its merge driver, but for C files alone: a conflict in another is not held against it. */
async function withMergiraf(tree: Tree, parent: string, upstream: string): Promise<Edits | undefined> {
  const edits = new Map<string, Entry | undefined>();
  const old = new Tree(tree.store, parent);
  for (const { oldPath, path, before, after } of await tree.store.changedFiles(parent, upstream)) {
    if (!isC(path)) continue;
    const place = before ? await locate(oldPath, old, tree) : await newPath(path, old, tree);
    const ours = place ? await tree.read(place) : undefined;
    if (!place && !after) continue;
    if (!place) return undefined;
    if (ours?.bytes === before?.bytes) {
      edits.set(place, undefined).set(path === oldPath ? place : path, after);
      continue;
    }
    if (!before || !ours || !after) return undefined;
    const sides = [before, ours, after].map(({ bytes }, at) => ({ path: `${at}.c`, bytes }));
    const args = ["merge", "--timeout", "0", "--path-name", "file.c", ...sides.map((side) => side.path)];
    const merged = await withFiles(sides, async (cwd) =>
      spawnSync(values.mergiraf ?? "", args, { cwd, encoding: "latin1", maxBuffer: 2 ** 28 }),
    );
    if (merged.error) throw merged.error;
    if (merged.status !== 0) return undefined;
    edits.set(place, { ...ours, bytes: merged.stdout });
  }
  return edits;
}

async function matches(tree: Tree, edits: Edits, backport: string): Promise<boolean> {
  const theirs = await tree.store.changedFiles(tree.commit, backport);
  for (const path of [...edits.keys(), ...theirs.flatMap((changed) => [changed.oldPath, changed.path])].filter(isC)) {
    if (codeOf(await tree.with(edits).read(path)) !== codeOf(await tree.store.read(backport, path))) return false;
  }
  return true;
}

const totals = { right: 0, wrong: 0, declined: 0 };
await Store.using(repo, undefined, async (store) => {
  for (const line of readFileSync(file, "utf8").trim().split("\n")) {
    const { upstream, base, backport } = realBackport.parse(JSON.parse(line));
    const tree = new Tree(store, base);
    const parent = (await store.git("rev-parse", `${upstream}^`)).trim();
    const edits = await (values.mergiraf ? withMergiraf : withFaultline)(tree, parent, upstream);
    const outcome = !edits ? "declined" : (await matches(tree, edits, backport)) ? "right" : "wrong";
    totals[outcome]++;
    console.error(upstream.slice(0, 12), outcome);
  }
});
console.log(JSON.stringify(totals));
