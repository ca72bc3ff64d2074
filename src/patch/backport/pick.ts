import { isSource } from "../../lab/review/policy.js";
import { namesakesIn, resemblance } from "../merge/counterpart.js";
import { type FindMoved, mergeFile, type Outcome, withPlacements } from "../merge/merge-file.js";
import { isName, type Source } from "../merge/source.js";
import { type ChangedFile, type Entry, folderOf } from "./store.js";
import { type Edits, isTextFile, Tree } from "./tree.js";

/** A name that more files hold says little about where its definition went. */
const MOST_HOLDERS = 200;
/** The share of their lines that two definitions of one name, in different files, must have in common. */
const MOVED = 0.4;

/** A file that cannot be carried over as a whole. */
export interface FileConflict {
  path: string;
  reason: string;
}

export interface Pick {
  /** Upstream's files before the commit. */
  upstream: Tree;
  files: ChangedFile[];
  /** What could be placed, even if there are conflicts. */
  edits: Edits;
  outcomes: Outcome[];
  fileConflicts: FileConflict[];
  /** From upstream's paths to the branch's, where they differ. */
  renames: Map<string, string>;
}

/** The branch's file that upstream has at a path. */
async function locate(path: string, upstream: Tree, tree: Tree): Promise<string | undefined> {
  if (await tree.read(path)) return path;
  const renamed = (await tree.store.renames(upstream.commit, tree.commit)).get(path);
  if (renamed && (await tree.read(renamed))) return renamed;
  // An earlier patch of the series may have added it.
  const moved = await newPath(path, upstream, tree);
  return tree.edits.get(moved) && moved;
}

/** A new file follows its folder, if the branch has all of that folder's files in one other. */
async function newPath(path: string, upstream: Tree, { store, commit }: Tree): Promise<string> {
  const folder = folderOf(path);
  if ((await store.list(commit, folder)).size > 0 || (await store.list(upstream.commit, folder)).size === 0) return path;
  const siblings = [...(await store.renames(upstream.commit, commit))].filter(([old]) => folderOf(old) === folder);
  const [moved, other] = new Set(siblings.map(([, now]) => folderOf(now)));
  return moved === undefined || other !== undefined ? path : `${moved}${path.slice(folder.length)}`.replace(/^\//, "");
}

/** A definition has moved if one other file of the branch has it, and upstream's version of that file does not. */
function movedFrom(base: Source, upstream: Tree, tree: Tree): FindMoved {
  return async (block) => {
    const paths = isName(block.name) ? ((await tree.filesWith([block.name])).get(block.name) ?? []) : [];
    const found = [];
    for (const path of paths.length > MOST_HOLDERS ? [] : paths) {
      const source = await tree.source(path);
      const alike = source ? namesakesIn(source, block).filter((other) => resemblance(base, block, source, other) >= MOVED) : [];
      const stayed = alike.length > 0 && (await upstream.source(path));
      if (source && !(stayed && namesakesIn(stayed, block).length > 0)) found.push(...alike.map((other) => ({ source, block: other })));
    }
    return found.length === 1 ? found[0] : undefined;
  };
}

const isSame = (one: Entry | undefined, other: Entry | undefined): boolean => one?.bytes === other?.bytes;

/** Carries the change between two commits over to a tree. */
export async function pick(tree: Tree, from: string, to: string): Promise<Pick> {
  const { store } = tree;
  const upstream = new Tree(store, from);
  const files = await store.changedFiles(from, to);
  const edits = new Map<string, Entry | undefined>();
  const result: Pick = { upstream, files, edits, outcomes: [], fileConflicts: [], renames: new Map() };
  const conflict = (path: string, reason: string): void => void result.fileConflicts.push({ path, reason });
  /** Renames and new modes, which are made once the text is merged. */
  const moves: { from: string; to: string; mode: string }[] = [];

  async function add(path: string, after: Entry): Promise<void> {
    const place = await newPath(path, upstream, tree);
    const ours = await tree.read(place);
    if (place !== path) result.renames.set(path, place);
    if (!ours) edits.set(place, after);
    else if (!isSame(ours, after)) conflict(place, "the commit adds this file, and the branch has another of that name");
  }

  async function change({ oldPath, path, after }: ChangedFile, before: Entry): Promise<void> {
    const place = (await locate(oldPath, upstream, tree)) ?? ((await tree.read(path)) && path);
    const ours = place === undefined ? undefined : await tree.read(place);
    if (place && place !== oldPath) result.renames.set(oldPath, place);
    if (!after) {
      if (place && isSame(ours, before)) edits.set(place, undefined);
      else if (place) conflict(place, "the commit deletes this file, and the branch's version differs");
      return;
    }
    if (place && ours) {
      const target = path === oldPath ? place : await newPath(path, upstream, tree);
      if (target !== place && (await tree.read(target))) return conflict(target, "the commit renames a file to this name, which the branch uses");
      const mode = before.mode === after.mode ? ours.mode : after.mode;
      if (target !== place || mode !== ours.mode) moves.push({ from: place, to: target, mode });
    }
    if (isSame(before, after) || isSame(ours, after)) return;
    if (!place && !isSource(oldPath)) return conflict(oldPath, "the branch has no such file");
    if (isTextFile(before) && isTextFile(after) && (!ours || isTextFile(ours))) {
      const [base, theirs] = [store.source(oldPath, before.bytes), store.source(path, after.bytes)];
      const own = place ? await tree.source(place) : undefined;
      result.outcomes.push(...(await mergeFile(base, theirs, own, movedFrom(base, upstream, tree))));
    } else if (place && isSame(ours, before)) edits.set(place, { mode: ours?.mode ?? after.mode, bytes: after.bytes });
    else conflict(place ?? oldPath, "it is not a text file, and the branch's version differs");
  }

  for (const file of files) {
    store.signal?.throwIfAborted();
    if (file.before) await change(file, file.before);
    else if (file.after) await add(file.path, file.after);
  }
  for (const [path, ours] of new Map(result.outcomes.flatMap(({ ours }) => (ours ? [[ours.path, ours] as const] : [])))) {
    const placements = result.outcomes.flatMap((outcome) => (outcome.ours?.path === path && outcome.placements) || []);
    const [bytes, entry] = [withPlacements(ours, placements), await tree.read(path)];
    if (bytes === undefined || edits.has(path)) conflict(path, "two of the commit's changes fall on the same lines");
    else if (entry && bytes !== entry.bytes) edits.set(path, { ...entry, bytes });
  }
  const merged = tree.with(edits);
  for (const move of moves) edits.set(move.from, undefined);
  for (const move of moves) edits.set(move.to, { mode: move.mode, bytes: (await merged.read(move.from))?.bytes ?? "" });
  return result;
}
