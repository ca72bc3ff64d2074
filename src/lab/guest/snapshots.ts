import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat, truncate, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { digest, readRecord, writeRecord } from "../cache/records.js";
import type { ReproducerRun } from "../harness.js";
import type { Workspace } from "../workspace.js";
import { judgeConsole } from "./console.js";
import { type Entry, entry, writeArchive } from "./cpio.js";
import { openMonitor } from "./qmp.js";
import { type Hardware, PAYLOAD_BYTES, type Start, startMachine } from "./virtual-machine.js";

/** Enough for the unpatched kernel and the latest patches. Each takes as much disk as the guest touched of its RAM. */
const SNAPSHOTS_KEPT = 3;

const description = z.object({
  token: z.string(),
  console: z.string(),
  /** The version of each file that the guest booted with. */
  files: z.record(z.string(), z.string()),
});

/** How to start a guest from a snapshot, with its files brought up to date. */
export interface Restoration {
  start: Pick<Start, "token" | "initramfs" | "snapshot">;
  devices: string;
  payloadBytes: number;
  discard(): Promise<void>;
}

export type SnapshotResult = { restoration: Restoration } | { failedBoot: ReproducerRun } | { unsupported: string };

export const newToken = (): string => randomBytes(6).toString("hex");

/** Boots the kernel and saves it, unless that has been done. `identity` is what else the boot depends on. */
export async function takeSnapshot(
  workspace: Workspace,
  hardware: Hardware,
  identity: unknown,
  entries: Entry[],
  signal: AbortSignal | undefined,
): Promise<SnapshotResult> {
  // The memory file is never synced, so it is not trusted after the host has restarted.
  const hostBoot = await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => "");
  const folder = join(workspace.hostPath("guest"), "snapshots", digest(identity, hostBoot));
  const [recordPath = "", memory = "", payload = "", devices = "", initramfs = ""] = [
    ...["description.json", "memory", "payload", "devices", "initramfs"],
  ].map((name) => join(folder, name));

  async function writePayload(changes: Entry[]): Promise<number> {
    await rm(payload, { force: true });
    const bytes = await writeArchive(payload, changes);
    await truncate(payload, PAYLOAD_BYTES);
    return changes.length > 0 ? bytes : 0;
  }

  async function boot(): Promise<z.infer<typeof description> | SnapshotResult> {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await Promise.all([removeOldest(dirname(folder)), writeArchive(initramfs, entries), writePayload([])]);
    const token = newToken();
    // A guest boots more slowly if its memory is a file on disk, so it gets one in RAM, which is copied afterwards.
    const inRam = workspace.ramFolder && join(workspace.ramFolder, "guest-memory");
    const snapshot = { memory: inRam ?? memory, payload, restores: false, console: "" };
    const machine = await startMachine(workspace, hardware, {
      token,
      initramfs,
      snapshot,
      debuggable: false,
      patient: false,
      signal,
    });
    const booted = await machine.reaches("booted");
    const transcript = machine.transcript();
    const { problem, log } = judgeConsole(transcript, "");
    if (!booted || problem?.includes("while booting")) {
      const ending = await machine.stop();
      return /ivshmem|memory-backend/.test(ending + log)
        ? { unsupported: ending }
        : { failedBoot: judgeConsole(machine.transcript(), ending) };
    }
    try {
      if (!transcript.step("takes-payload")) return { unsupported: "the kernel does not see PCI devices" };
      const monitor = openMonitor(machine.monitor);
      await monitor.save(workspace.inside(devices), inRam ? [inRam, workspace.inside(memory)] : undefined);
      await machine.ended;
    } catch (error) {
      return { unsupported: (error as Error).message };
    } finally {
      await machine.stop();
    }
    const made = {
      token,
      console: transcript.kernel,
      files: Object.fromEntries(entries.map(({ path, version }) => [path, version])),
    };
    await writeRecord(recordPath, made);
    return made;
  }

  const kept = await readRecord(recordPath, description);
  const fits =
    kept && changesSince(kept.files, entries).reduce((sum, { size }) => sum + size + 512, 0) < PAYLOAD_BYTES * 0.9;
  const snapshot = fits ? kept : await boot();
  if (!("token" in snapshot)) return snapshot;
  await utimes(folder, new Date(), new Date());
  const start = {
    token: snapshot.token,
    initramfs,
    snapshot: { memory, payload, restores: true, console: snapshot.console },
  };
  const payloadBytes = await writePayload(changesSince(snapshot.files, entries));
  return { restoration: { start, devices, payloadBytes, discard: () => rm(recordPath, { force: true }) } };
}

function changesSince(booted: Record<string, string>, entries: Entry[]): Entry[] {
  const versions = new Map(Object.entries(booted));
  const present = new Map(entries.map(({ path, version }) => [path, version]));
  // Remove children before their folders. A changed path is removed too, as its file type may have changed.
  const removed = [...versions].filter(([path, version]) => present.get(path) !== version).map(([path]) => path);
  return [
    ...removed
      .sort()
      .reverse()
      .map((path) => entry(path, 0)),
    ...entries.filter(({ path, version }) => versions.get(path) !== version),
  ];
}

async function removeOldest(parent: string): Promise<void> {
  const folders = await Promise.all(
    (await readdir(parent)).map(async (name) => ({ name, usedAt: (await stat(join(parent, name))).mtimeMs })),
  );
  for (const { name } of folders.sort((a, b) => b.usedAt - a.usedAt).slice(SNAPSHOTS_KEPT))
    await rm(join(parent, name), { recursive: true, force: true });
}
