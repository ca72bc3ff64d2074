import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Supervision } from "../../contract/progress.js";
import { type FileLock, tryLock } from "../../data/file-lock.js";
import { runProcess } from "../../data/process.js";
import type { Sources } from "../sources.js";
import { readRecord, writeRecord } from "./records.js";

/** If more files than this differ, a revision gets a new build tree, and the old tree keeps its build products. */
const NEARBY_FILES = 5000;

const treeState = z.object({
  label: z.string(),
  usedAt: z.number(),
  bytes: z.number(),
  /** The commit whose unpatched build last succeeded here. */
  commit: z.string().nullable(),
  /** The files that changed since the last successful build; null if there was none. */
  stale: z.array(z.string()).nullable(),
  /** The files in `stale` that were added or deleted. */
  moved: z.array(z.string()).default([]),
  /** A digest of the last build's source and tools; null once its products may have been changed. */
  built: z.string().nullable().default(null),
  /** Set while a build runs, so the next user can tell that it was interrupted. */
  building: z.boolean(),
  /** How often each warning occurs in the unpatched build. */
  warnings: z.record(z.string(), z.number()),
});
export type TreeState = z.infer<typeof treeState>;

/** A build tree that nobody else uses until it is released. */
export interface Tree extends FileLock {
  name: string;
  folder: string;
  state: TreeState;
  save(changes: Partial<TreeState>): Promise<void>;
}

export const cacheFolder = (home: string): string => join(home, "builds");
const treeFolder = (home: string, name: string): string => join(cacheFolder(home), "trees", name);
export const lockEntry = (home: string, name: string): FileLock | undefined =>
  tryLock(join(cacheFolder(home), "locks", name));

export async function listTrees(home: string): Promise<{ name: string; state: TreeState | undefined }[]> {
  const names = await readdir(treeFolder(home, "")).catch(() => []);
  return Promise.all(names.map(async (name) => ({ name, state: await readState(home, name) })));
}

const readState = (home: string, name: string): Promise<TreeState | undefined> =>
  readRecord(join(treeFolder(home, name), "state.json"), treeState);

export async function waitForLock(home: string, name: string, { signal, onProgress }: Supervision): Promise<FileLock> {
  for (let tries = 0; ; tries++) {
    signal?.throwIfAborted();
    const lock = lockEntry(home, name);
    if (lock) return lock;
    if (tries === 0) onProgress?.({ stage: "wait", message: "another validation is using the build tree" });
    await sleep(50 + Math.random() * 100);
  }
}

/** Locks the build tree with this key that is nearest to the commit. Waiting for a busy one beats a cold build. */
export async function acquireTree(
  home: string,
  wanted: { key: string; label: string; commit: string },
  sources: Sources,
  supervision: Supervision,
): Promise<Tree> {
  const name = (await nearestTree(home, wanted, sources)) ?? `${wanted.key}-${wanted.commit.slice(0, 12)}`;
  const lock = await waitForLock(home, name, supervision);
  try {
    const folder = treeFolder(home, name);
    const found = await readState(home, name);
    if (!found) await removeTree(home, name);
    for (const part of ["src", "out", "guest", "scratch"]) await mkdir(join(folder, part), { recursive: true });

    const empty = {
      label: wanted.label,
      usedAt: 0,
      bytes: 0,
      commit: null,
      stale: null,
      moved: [],
      built: null,
      building: false,
      warnings: {},
    };
    const state: TreeState = found ?? empty;
    const save = (changes: Partial<TreeState>): Promise<void> =>
      writeRecord(join(folder, "state.json"), Object.assign(state, changes));
    await save({ usedAt: Date.now() });
    return { name, folder, state, save, release: lock.release };
  } catch (error) {
    lock.release();
    throw error;
  }
}

async function nearestTree(
  home: string,
  { key, commit }: { key: string; commit: string },
  sources: Sources,
): Promise<string | undefined> {
  const trees = (await listTrees(home)).filter(({ name, state }) => state && name.startsWith(`${key}-`));
  const exact = trees.find(({ state }) => state?.commit === commit);
  if (exact) return exact.name;

  let nearest: { name?: string; distance: number } = { distance: NEARBY_FILES };
  for (const { name } of trees) {
    // The tree is not locked yet and may be evicted meanwhile, so errors are ignored.
    const differences = await sources.differences(treeFolder(home, name), commit).catch(() => undefined);
    if (differences && differences.length < nearest.distance) nearest = { name, distance: differences.length };
  }
  return nearest.name;
}

/** The caller must hold the tree's lock. The state file is removed first, so a half-removed tree is never reused. */
export async function removeTree(home: string, name: string): Promise<void> {
  await rm(join(treeFolder(home, name), "state.json"), { force: true });
  await rm(treeFolder(home, name), { recursive: true, force: true });
}

export async function diskUsage(folder: string): Promise<number> {
  const { output } = await runProcess(["du", "-sk", folder]);
  return Number(/^(\d+)\s/m.exec(output)?.[1] ?? 0) * 1024;
}
