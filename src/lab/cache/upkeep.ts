import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { CacheContents } from "../../contract/operations/cache.js";
import { cacheFolder, diskUsage, listTrees, lockEntry, removeTree } from "./trees.js";

export const DEFAULT_LIMIT_GIGABYTES = 40;
/** Each ccache's share of the size limit. There are two, since sandboxed output is never used outside the sandbox. */
const CCACHE_SHARE = 0.1;

export function compilerCache(home: string, sandboxed: boolean, limit: number): { folder: string; bytes: number } {
  return { folder: join(cacheFolder(home), "ccache", sandboxed ? "sandbox" : "host"), bytes: limit * CCACHE_SHARE };
}

/** Removes the least recently used trees until the rest fit. One that is in use stays, even if it alone is too big. */
export async function evictTrees(home: string, limit: number): Promise<void> {
  const trees = (await listTrees(home)).sort((a, b) => (a.state?.usedAt ?? 0) - (b.state?.usedAt ?? 0));
  let bytes = trees.reduce((sum, { state }) => sum + (state?.bytes ?? 0), 0);
  for (const { name, state } of trees) {
    if (bytes <= limit * (1 - 2 * CCACHE_SHARE)) return;
    if (await removeIfIdle(home, name)) bytes -= state?.bytes ?? 0;
  }
}

async function removeIfIdle(home: string, name: string): Promise<boolean> {
  const lock = lockEntry(home, name);
  if (!lock) return false;
  await removeTree(home, name).finally(lock.release);
  return true;
}

export async function describeCache(home: string): Promise<CacheContents> {
  const states = (await listTrees(home)).flatMap(({ state }) => state ?? []).sort((a, b) => b.usedAt - a.usedAt);
  return {
    folder: cacheFolder(home),
    bytes: await diskUsage(cacheFolder(home)),
    trees: states.map(({ label, commit, bytes, usedAt }) => ({
      label,
      commit,
      bytes,
      usedAt: new Date(usedAt).toISOString(),
    })),
  };
}

/** Removes all that no running validation needs. */
export async function cleanCache(home: string): Promise<{ freedBytes: number; inUse: number }> {
  const before = await diskUsage(cacheFolder(home));
  let inUse = 0;
  for (const { name } of await listTrees(home)) {
    if (!(await removeIfIdle(home, name))) inUse++;
  }
  for (const part of ["baselines", "probes", ...(inUse === 0 ? ["ccache", "mirrors"] : [])]) {
    await rm(join(cacheFolder(home), part), { recursive: true, force: true });
  }
  return { freedBytes: Math.max(0, before - (await diskUsage(cacheFolder(home)))), inUse };
}
