import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Supervision } from "../../contract/progress.js";
import { type FileLock, tryLock } from "../../data/file-lock.js";
import { runProcess } from "../../data/process.js";
import type { Sources } from "../sources.js";
import { readRecord, writeRecord } from "./records.js";

/** Past this many differing files a revision gets a tree of its own, and the old one stays warm. */
const NEARBY_FILES = 5000;

const treeState = z.object({
  label: z.string(),
  usedAt: z.number(),
  bytes: z.number(),
  /** The commit whose unpatched build last succeeded here. */
  commit: z.string().nullable(),
  /** What changed since the last build that succeeded; null if there was none. */
  stale: z.array(z.string()).nullable(),
  /** Those of them that were added or deleted. */
  moved: z.array(z.string()).default([]),
  /** Stands for the source and tools of the last build, while its products are as it left them. */
  built: z.string().nullable().default(null),
  /** Set while a build runs, so the next user knows that it was cut short. */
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

/** The tree of this kind that is nearest to the commit. A busy one is waited for: that beats a cold build. */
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
    // It is not locked yet, so it may be evicted under us.
    const differences = await sources.differences(treeFolder(home, name), commit).catch(() => undefined);
    if (differences && differences.length < nearest.distance) nearest = { name, distance: differences.length };
  }
  return nearest.name;
}

/** The caller holds its lock. The state goes first, so that a half-removed tree is never taken for a warm one. */
export async function removeTree(home: string, name: string): Promise<void> {
  await rm(join(treeFolder(home, name), "state.json"), { force: true });
  await rm(treeFolder(home, name), { recursive: true, force: true });
}

export async function diskUsage(folder: string): Promise<number> {
  const { output } = await runProcess(["du", "-sk", folder]);
  return Number(/^(\d+)\s/m.exec(output)?.[1] ?? 0) * 1024;
}
