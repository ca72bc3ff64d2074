import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { MAIN_FILE } from "../processes.js";

/** Memory that a process holds of its own, in MB. Packs that git maps are the system's cache, and are left out. */
function ownMemory(pid: number): number {
  return Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
}

function childrenOf(pid: number): number[] {
  const lists = readdirSync(`/proc/${pid}/task`).map((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8"),
  );
  return lists.join(" ").split(" ").filter(Boolean).map(Number);
}

/** Runs `faultline index`, sampling its memory and that of its git processes five times a second. */
export async function measureIndexing(
  home: string,
  repository: string,
  options: string[],
): Promise<{ seconds: number; peakMb: number; peakWithGitMb: number }> {
  const start = performance.now();
  const args = [MAIN_FILE, "index", repository, "--home", home, ...options];
  const child = spawn(process.execPath, args, { stdio: "ignore" });
  let [peak, peakWithGit] = [0, 0];
  const sampler = setInterval(() => {
    try {
      const own = ownMemory(child.pid ?? 0);
      peak = Math.max(peak, own);
      peakWithGit = Math.max(
        peakWithGit,
        childrenOf(child.pid ?? 0).reduce((sum, pid) => sum + ownMemory(pid), own),
      );
    } catch {
      // A process ended while it was being read.
    }
  }, 200);
  const [status] = await once(child, "close");
  clearInterval(sampler);
  if (status !== 0) throw new Error(`faultline index ${options.join(" ")} exited with ${status}`);
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  return {
    seconds,
    peakMb: Math.round(peak),
    peakWithGitMb: Math.round(peakWithGit),
  };
}
