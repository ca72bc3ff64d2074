import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Removes the folder when its standard input closes, as it does however this process ends. The second `rm` is for a
 * child process that was still writing.
 */
const REMOVER = 'read -r removed || { rm -rf "$0"; sleep 2; rm -rf "$0"; }';

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

/** A private temporary folder, which is removed even if this process is killed. */
export async function createScratchFolder(purpose: string): Promise<ScratchFolder> {
  const path = join(tmpdir(), `faultline-${purpose}-${randomBytes(6).toString("hex")}`);
  const remover = spawn("/bin/sh", ["-c", REMOVER, path], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  remover.on("error", () => {}).unref();
  remover.stdin.on("error", () => {});
  await mkdir(path, { mode: 0o700 });
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true });
      remover.stdin.end("removed\n");
    },
  };
}
