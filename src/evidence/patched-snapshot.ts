import { CallerError } from "../contract/errors.js";
import { EditedCode, type EditedFile, editedFacts } from "../data/index/code/edited.js";
import { filePatches } from "../parse/diff/parse-diff.js";
import { languageOf } from "../parse/source/extract.js";
import { loadExtractor } from "./extractor.js";
import { Snapshot } from "./snapshot.js";

/** Caches the last patched snapshot, since a client that is editing sends several queries with the same patch. */
const latest = new WeakMap<Snapshot, { patch: string; patched: Snapshot }>();

/** The snapshot with a diff applied to its code. */
export async function withPatch(snapshot: Snapshot, patch: string): Promise<Snapshot> {
  const known = latest.get(snapshot);
  if (known?.patch === patch) return known.patched;
  const extract = await loadExtractor();
  const { code, index, revision } = snapshot;

  const edited: EditedFile[] = [];
  const deleted: string[] = [];
  for (const { path, oldPath, status, apply } of filePatches(patch)) {
    const old = code.file(oldPath);
    const before = old
      ? code
          .lines(old)
          .map((line) => `${line}\n`)
          .join("")
      : "";
    // The index does not record whether a file ends in a newline, so the patch is tried both ways.
    const text = [before, before.slice(0, -1)].map(apply).find((after) => after !== undefined);
    if (text === undefined || (status === "added" ? code.file(path) : !old)) {
      const problem = `The patch does not apply to ${path} at ${revision.sha.slice(0, 12)}.`;
      throw new CallerError("bad-input", problem, "Give `rev` the revision that it was made for.");
    }
    if (text === null || status === "renamed") deleted.push(oldPath);
    const language = languageOf(path);
    if (text !== null) edited.push({ path, language, text, ...editedFacts(extract(text, language)) });
  }
  const patched = new Snapshot(index, revision, new EditedCode(code, edited, deleted));
  latest.set(snapshot, { patch, patched });
  return patched;
}
