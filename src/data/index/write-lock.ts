import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Supervision } from "../../contract/progress.js";
import { tryLock } from "../file-lock.js";

/** Waits until no other process holds the named lock on a folder, and returns the function that releases it. */
export async function lockFolder(
  folder: string,
  name: string,
  { signal, onProgress }: Supervision,
): Promise<() => void> {
  for (let tries = 0; ; tries++) {
    const lock = tryLock(join(folder, `${name}.lock`));
    if (lock) return lock.release;
    if (tries === 0) onProgress?.({ stage: "waiting", message: "another process is writing to this index" });
    await sleep(100, undefined, { signal });
  }
}
