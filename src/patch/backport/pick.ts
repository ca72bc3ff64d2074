import { isSource } from "../../lab/review/policy.js";
import { type MergedHunk, mergeFile, withHunks } from "../merge/merge-file.js";
import { locate, newPath, otherFiles } from "./moves.js";
import type { ChangedFile, Entry } from "./store.js";
import { type Edits, isTextFile, Tree } from "./tree.js";

/** A conflict over a whole file rather than over some lines. */
export interface FileConflict {
  path: string;
  reason: string;
}

export interface Pick {
  /** What could be placed, even if there are conflicts. */
  edits: Edits;
  mergedHunks: MergedHunk[];
  fileConflicts: FileConflict[];
  /** From upstream's paths to the branch's, where they differ. */
  renames: Map<string, string>;
  /** Files that the commit deletes, renames or changes the mode of, and that the branch lacks. */
  lacking: string[];
}

const isSame = (one: Entry | undefined, other: Entry | undefined): boolean => one?.bytes === other?.bytes;

/** Cherry-picks the change between two commits onto a tree, in memory. */
export async function pick(tree: Tree, from: string, to: string): Promise<Pick> {
  const { store } = tree;
  const upstream = new Tree(store, from);
  const files = await store.changedFiles(from, to);
  const edits = new Map<string, Entry | undefined>();
  const result: Pick = { edits, mergedHunks: [], fileConflicts: [], renames: new Map(), lacking: [] };
  const conflict = (path: string, reason: string): void => void result.fileConflicts.push({ path, reason });
  /** Renames and new modes, which are made once the text is merged. */
  const moves: { from: string; to: string; mode: string }[] = [];

  async function add(path: string, after: Entry): Promise<void> {
    const place = await newPath(path, upstream, tree);
    const ours = await tree.read(place);
    if (place !== path) result.renames.set(path, place);
    if (!ours) edits.set(place, after);
    else if (!isSame(ours, after))
      conflict(place, "the commit adds this file, and the branch has another of that name");
  }

  async function change({ oldPath, path, after }: ChangedFile, before: Entry): Promise<void> {
    const place = (await locate(oldPath, upstream, tree)) ?? ((await tree.read(path)) && path);
    const ours = place === undefined ? undefined : await tree.read(place);
    if (place && place !== oldPath) result.renames.set(oldPath, place);
    if (!place && (!after || isSame(before, after))) result.lacking.push(oldPath);
    if (!after) {
      if (place && isSame(ours, before)) edits.set(place, undefined);
      else if (place) conflict(place, "the commit deletes this file, and the branch's version differs");
      return;
    }
    if (place && ours) {
      const target = path === oldPath ? place : await newPath(path, upstream, tree);
      if (target !== place && (await tree.read(target)))
        return conflict(target, "the commit renames a file to this name, which the branch uses");
      const mode = before.mode === after.mode ? ours.mode : after.mode;
      if (target !== place || mode !== ours.mode) moves.push({ from: place, to: target, mode });
    }
    if (isSame(before, after) || isSame(ours, after)) return;
    if (!place && !isSource(oldPath)) return conflict(oldPath, "the branch has no such file");
    if (isTextFile(before) && isTextFile(after) && (!ours || isTextFile(ours))) {
      const [base, theirs] = [store.source(oldPath, before.bytes), store.source(path, after.bytes)];
      const own = place ? await tree.source(place) : undefined;
      result.mergedHunks.push(...(await mergeFile(base, theirs, own, otherFiles(base, upstream, tree))));
    } else if (place && isSame(ours, before)) edits.set(place, { mode: ours?.mode ?? after.mode, bytes: after.bytes });
    else conflict(place ?? oldPath, "it is not a text file, and the branch's version differs");
  }

  for (const file of files) {
    store.signal?.throwIfAborted();
    if (file.before) await change(file, file.before);
    else if (file.after) await add(file.path, file.after);
  }
  for (const [path, ours] of new Map(
    result.mergedHunks.flatMap(({ ours }) => (ours ? [[ours.path, ours] as const] : [])),
  )) {
    const mergedHunks = result.mergedHunks.filter((mergedHunk) => mergedHunk.ours?.path === path);
    const [bytes, entry] = [withHunks(ours, mergedHunks), await tree.read(path)];
    if (bytes === undefined || edits.has(path)) conflict(path, "two of the commit's changes fall on the same lines");
    else if (entry && bytes !== entry.bytes) edits.set(path, { ...entry, bytes });
  }
  const merged = tree.with(edits);
  for (const move of moves) edits.set(move.from, undefined);
  for (const move of moves) edits.set(move.to, { mode: move.mode, bytes: (await merged.read(move.from))?.bytes ?? "" });
  return result;
}
