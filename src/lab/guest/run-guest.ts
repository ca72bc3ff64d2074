import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Crash } from "../../contract/crash.js";
import type { Attendance } from "../../contract/validation.js";
import { createScratchFolder } from "../../data/scratch-folder.js";
import { lastLines, type ReproducerRun, type RunOptions } from "../harness.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";
import { KSELFTEST_MARK, SKIP_STATUS } from "../kselftest.js";
import { quote } from "../shell-quote.js";
import type { Workspace } from "../workspace.js";
import { type GuestWatcher, watchGuest } from "./breakpoints.js";
import { judgeConsole } from "./console.js";
import { openMonitor } from "./qmp.js";
import type { Restoration } from "./snapshots.js";
import { type Hardware, startMachine, type VirtualMachine } from "./virtual-machine.js";

const CLOCK_SLACK = 3;
const GRACE_SECONDS = 60;
const LOAD_SECONDS = 600;
/** Limits on the reproducer's output: the serial port is slow, and a looping reproducer prints without end. */
const OUTPUT_BYTES = { verdict: 64 * 1024, single: 2 ** 20 };
/** The guest's clock is advanced by a random amount up to this, so that parallel runs do not share `srand(time(0))`. */
const MOST_CLOCK_SECONDS = 3600;

export const NOT_RESTORED = "the snapshot could not be restored";

export interface GuestRun extends Omit<RunOptions, "baseline"> {
  seconds: number;
  linger: number;
  /** How many more seconds to wait while a task is still busy, so that a watchdog can report it. */
  patience: number;
  reported: Crash | undefined;
}

/** Where a run starts: at a snapshot, or at a boot with all its files. */
export type Origin = Restoration | Pick<Restoration, "start">;

/** Starts a guest, runs the reproducer once, and judges the console. `symbols` is the kernel for a person's debugger. */
export async function runGuest(
  workspace: Workspace,
  hardware: Hardware,
  origin: Origin,
  order: GuestRun & { symbols: string | undefined; modules: Map<string, string>; note(text: string): void },
  signal: AbortSignal | undefined,
): Promise<ReproducerRun> {
  const { target } = hardware;
  const { breakpoints, attendance, seconds, linger, patience } = order;
  const patient = Boolean(attendance?.shell ?? attendance?.onDebuggable);
  const debuggable = Boolean(breakpoints ?? attendance?.onDebuggable);
  const machine = await startMachine(workspace, hardware, { ...origin.start, debuggable, patient, signal });
  if ("devices" in origin && !(await restore(machine, workspace.inside(origin.devices))))
    return {
      outcome: "not-started",
      problem: NOT_RESTORED,
      crashes: [],
      status: null,
      log: "",
      console: "",
      output: "",
    };
  let watcher: GuestWatcher | undefined;
  let startsAt = 0;

  async function drive(): Promise<void> {
    if (!(await machine.reaches("booted"))) return;
    const { onStop, modules } = order;
    const vmlinux = order.symbols && workspace.inside(order.symbols);
    const guest = { ...ARCHITECTURE_FACTS[target.arch].debugging, cpus: hardware.cpus, vmlinux, modules };
    watcher = breakpoints && watchGuest(machine.debugger, guest, { breakpoints, onStop }, machine.transcript());
    watcher?.ended.catch(machine.stop);
    await watcher?.followModules();
    const time = Date.now() / 1000 + randomInt(MOST_CLOCK_SECONDS);
    machine.type(
      `load ${randomBytes(32).toString("hex")} ${time} ${"payloadBytes" in origin ? origin.payloadBytes : 0}\n`,
    );
    await machine.reaches("loaded", LOAD_SECONDS);
    if (machine.transcript().step("loaded")?.value !== "0") return;

    startsAt = machine.transcript().console.length;
    await watcher?.arm();
    if (attendance?.onDebuggable) await awaitDebugger(machine, order.symbols, attendance.onDebuggable);
    if (attendance?.shell) return attendShell(machine, attendance.shell, seconds);
    // A C reproducer prints a line per loop iteration, so its stdout is dropped except in a single run.
    const keepsStdout = attendance !== undefined || target.reproducer?.startsWith("#!");
    const limits = [seconds, linger, patience, Number(target.repeat), OUTPUT_BYTES[attendance ? "single" : "verdict"]];
    machine.type(`run ${limits.join(" ")} ${Number(keepsStdout)} /repro\n`);
    await machine.reaches("alive", (seconds + linger + patience) * CLOCK_SLACK + GRACE_SECONDS);
  }

  const ending = await drive().then(machine.stop, async (error) => machine.stop().finally(() => Promise.reject(error)));
  await watcher?.ended;
  const transcript = machine.transcript();
  if (attendance && transcript.step("output-cut"))
    order.note("Only the first MiB of the reproducer's output was kept.");
  if (transcript.step("still-busy"))
    order.note(`A task was still busy ${patience} s after the reproducer, with no report.`);
  const run = { ...judgeConsole(transcript, ending, order.reported), hits: watcher?.hits(), startsAt };
  const isSkipped =
    run.outcome === "clean" && run.status === SKIP_STATUS && target.reproducer?.includes(KSELFTEST_MARK);
  return isSkipped
    ? { ...run, outcome: "not-started", problem: `the kselftest skipped itself: ${lastLines(run.output, 1)}` }
    : run;
}

async function restore(machine: VirtualMachine, devices: string): Promise<boolean> {
  try {
    await openMonitor(machine.monitor).restore(devices);
    return true;
  } catch {
    await machine.stop();
    return false;
  }
}

async function attendShell(
  machine: VirtualMachine,
  shell: NonNullable<Attendance["shell"]>,
  seconds: number,
): Promise<void> {
  machine.type("shell\n");
  if (!(await machine.reaches("started", LOAD_SECONDS))) return;
  machine.onText((text) => shell.show(text.replace(/(?:\[[^\]\n]*\] ?)*faultline-\w+: .*\r?\n/g, "")));
  shell.listen(machine.type);
  await machine.reaches("alive", seconds);
}

/** Waits for the user's gdb to connect. gdb can run QEMU monitor commands, so only this user may open the socket. */
async function awaitDebugger(
  machine: VirtualMachine,
  symbols: string | undefined,
  announce: (command: string) => void,
): Promise<void> {
  const scratch = await createScratchFolder("gdb");
  const path = join(scratch.path, "socket");
  const server = createServer().listen(path);
  try {
    await once(server, "listening");
    announce(`gdb${symbols ? ` ${quote(symbols)}` : ""} -ex ${quote(`target remote ${path}`)}`);
    const [connection] = (await Promise.race([once(server, "connection"), machine.ended.then(() => [])])) as [Socket?];
    if (!connection) return;
    machine.debugger.on("close", () => connection.destroy());
    // Interrupt the guest, since gdb expects to find it stopped.
    machine.debugger.write("\x03");
    await Promise.race([once(machine.debugger, "data"), machine.ended]);
    connection
      .on("error", () => {})
      .pipe(machine.debugger, { end: false })
      .pipe(connection);
  } finally {
    server.close();
    await scratch.remove();
  }
}
