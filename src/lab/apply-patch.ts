import { mkdtemp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { CallerError } from "../contract/errors.js";
import { git, tryGit } from "../data/git/git.js";
import { type Bytes, bufferOf, bytesOf } from "../parse/diff/bytes.js";
import { normalisePatch, parseDiff } from "../parse/diff/parse-diff.js";

/** Explanations for a patch that does not apply, keyed by the `git apply` option that would make it apply. */
const NEAR_MISSES = {
  "--reverse": "The revision already has this change.",
  "--ignore-whitespace": "It would apply but for its tabs and spaces, which a mail client or a paste may have changed.",
  "-p0": "It would apply if its paths began with a/ and b/.",
};

export interface Change {
  path: string;
  /** Git's modes; 000000 where the file is absent. */
  oldMode: string;
  newMode: string;
}

/** A patch as git applied it. Every check reads this, and not the patch's own text, which could mislead a parser. */
export interface AppliedPatch {
  tree: string;
  changes: Change[];
  diff: string;
}

/** A bare repository that may be written to, and git's environment for it. */
interface Scratch {
  scratch: string;
  env: Record<string, string>;
}

/** The diffs of a mailed series, in order, with any transfer encoding undone; or the text itself. */
async function diffsOf({ scratch, env }: Scratch, patch: string): Promise<Bytes[]> {
  if (!/^(From [^\n]+|[\w-]+: [^\n]*)\n/.test(patch) || !/^Subject: /im.test(patch)) return [bytesOf(patch)];
  // mailsplit overwrites no file, so each patch gets a folder.
  const mails = await mkdtemp(join(scratch, "mails-"));
  const count = Number(await git(scratch, ["mailsplit", "-b", "--keep-cr", `-o${mails}`], { env, input: patch }));
  const diffs: Bytes[] = [];
  for (let number = 1; number <= count; number++) {
    const input = await readFile(join(mails, String(number).padStart(4, "0")));
    const { ok } = await tryGit(scratch, ["mailinfo", "-n", "message", "diff"], { env, input });
    const diff = (ok ? await readFile(join(scratch, "diff")) : input).toString("latin1");
    // Skip a mail with no diff, such as a cover letter.
    if (/^(diff --git|\+\+\+) /m.test(diff)) diffs.push(normalisePatch(diff));
  }
  return diffs.length > 0 ? diffs : [bytesOf(patch)];
}

async function nearMiss({ scratch, env }: Scratch, diff: Bytes, args: string[]): Promise<string[]> {
  const input = bufferOf(diff.replaceAll(bytesOf("\u00a0"), " ").replace(/(?<! ) +$/gm, ""));
  for (const [option, reason] of Object.entries(NEAR_MISSES)) {
    if ((await tryGit(scratch, [...args, "--check", option], { env, input })).ok) return [reason];
  }
  return [];
}

export async function applyPatch(
  place: Scratch,
  base: string,
  patch: string,
): Promise<AppliedPatch | { refusal: string }> {
  const { scratch, env } = place;
  const diffs = await diffsOf(place, normalisePatch(patch));
  await git(scratch, ["read-tree", base], { env });
  for (const input of diffs) {
    // With `diff.noprefix`, both sides have the same path and there is no a/ or b/ to strip.
    const strip = /^diff --git (.+) \1$/m.test(input) ? ["-p0"] : [];
    const args = ["apply", "--cached", "--whitespace=nowarn", ...strip];
    const { ok, stderr } = await tryGit(scratch, args, { env, input: bufferOf(input) });
    if (ok) continue;
    // Text that is not a diff is the caller's mistake and not a verdict, so let parseDiff throw.
    if (stderr.includes("No valid patches")) parseDiff(input);
    return { refusal: [...(await nearMiss(place, input, args)), stderr].join("\n") };
  }
  const tree = (await git(scratch, ["write-tree", "--missing-ok"], { env })).trim();
  const compare = ["diff-tree", "-r", "--no-renames", base, tree];
  const raw = await git(scratch, [...compare, "--raw", "-z"], { env });
  const changes = [...raw.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g)].map(
    ([, oldMode = "", newMode = "", path = ""]) => ({ path, oldMode, newMode }),
  );
  if (changes.length === 0) throw new CallerError("bad-input", "The patch changes nothing.", "Give another.");
  return { tree, changes, diff: await git(scratch, [...compare, "-p", "-U25"], { env }) };
}
