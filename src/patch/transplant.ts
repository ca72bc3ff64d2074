import { changedPaths, readTreeFile, renamesBetween } from "../data/git/tree-files.js";
import { isSource } from "../lab/review/policy.js";
import { changesBehaviour, type FileChange } from "./changes.js";
import { mergeThreeWays } from "./merge.js";

const MOST_FILES = 100;

export type Transplant = { changes: FileChange[]; leftOut: string[] } | { obstacle: string };

/** What applying or reverting a commit does to the files of `onto`, through whatever changed them in between. */
export async function transplant(
  repository: string,
  sha: string,
  direction: "apply" | "revert",
  onto: string,
): Promise<Transplant> {
  const paths = await changedPaths(repository, sha);
  if (paths.length === 0) return { obstacle: "it is a merge, a first commit or empty" };
  if (paths.length > MOST_FILES) return { obstacle: `it changes more than ${MOST_FILES} files` };
  const [from, to] = direction === "apply" ? [`${sha}^`, sha] : [sha, `${sha}^`];
  let renames: Map<string, string> | undefined;

  async function carry(original: string): Promise<FileChange | undefined> {
    const [base, theirs] = await Promise.all([from, to].map((side) => readTreeFile(repository, side, original)));
    let path = original;
    let ours = await readTreeFile(repository, onto, path);
    if (base && !ours) {
      renames ??= await renamesBetween(repository, from, onto);
      path = renames.get(original) ?? original;
      ours = await readTreeFile(repository, onto, path);
    }
    if (!(base ?? theirs) || [base, theirs, ours].some((file) => file?.bytes.includes("\0"))) return undefined;

    const change = { path, before: ours?.bytes ?? null, executable: (ours ?? theirs)?.executable ?? false };
    if (ours?.bytes === base?.bytes || ours?.bytes === theirs?.bytes)
      return { ...change, after: theirs?.bytes ?? null };
    const after = ours && base && theirs ? await mergeThreeWays(ours.bytes, base.bytes, theirs.bytes) : undefined;
    return after === undefined ? undefined : { ...change, after };
  }

  const changes: FileChange[] = [];
  const leftOut: string[] = [];
  for (const path of paths) {
    const change = await carry(path);
    if (change && change.before !== change.after) changes.push(change);
    if (change) continue;
    // A change log or a test that does not merge is no reason to give up on the code.
    if ((isSource(path) || path.includes(".lds")) && !/(^|\/)(self)?tests?\//.test(path))
      return { obstacle: `it conflicts in ${path}` };
    leftOut.push(path);
  }
  return changes.some(changesBehaviour) ? { changes, leftOut } : { obstacle: "it changes no code here" };
}
