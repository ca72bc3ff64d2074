import type { Duplex } from "node:stream";
import type { KernelTarget } from "../../contract/validation.js";
import type { Connections, ProcessResult } from "../../data/process.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";
import type { Workspace } from "../workspace.js";
import type { Accelerator } from "./accelerator.js";
import { REPORTERS } from "./breakpoints.js";
import { crashesIn, type GuestStep, readTranscript, type Transcript } from "./console.js";
import { MODULE_LOADER } from "./loaded-modules.js";

const KERNEL_ARGS = ["panic=-1", "panic_on_warn=1", "oops=panic", "nokaslr", "printk.devkmsg=on", "ignore_loglevel"];
/** Limits are wide, since a busy host slows a guest tenfold and its clock with it. They are reached only by a hang. */
const BOOT_SECONDS = 1200;
const BOOT_SILENCE_SECONDS = { kvm: 60, tcg: 180 };
/** A report that does not end in a panic gets this long to finish printing. */
const REPORT_SECONDS = 3;
/** The size of the ivshmem device through which a restored guest gets its files. */
export const PAYLOAD_BYTES = 256 * 2 ** 20;

/** What must be the same when a snapshot is made and when it is restored. Paths are the host's. */
export interface Hardware {
  target: KernelTarget;
  accelerator: Accelerator;
  cpus: number;
  image: string;
  diskArgs: string[];
  hasModules: boolean;
  readable: string[];
}

export interface Start {
  token: string;
  initramfs: string;
  /** The guest's memory is this file, which a restored guest only reads. */
  snapshot?: { memory: string; payload: string; restores: boolean; console: string };
  debuggable: boolean;
  /** True if a person is using a shell or debugger in the guest, so that a crash report does not stop QEMU. */
  patient: boolean;
  signal: AbortSignal | undefined;
}

/** A QEMU that is running. */
export interface VirtualMachine {
  monitor: Duplex;
  debugger: Duplex;
  type(keys: string | Uint8Array): void;
  transcript(): Transcript;
  /** Waits for init to report a step; false if QEMU ends or times out first. Without `seconds`, boot limits apply. */
  reaches(step: GuestStep, seconds?: number): Promise<boolean>;
  onText(listener: (text: string) => void): void;
  /** Stops QEMU if it is still running, and returns a clause that says how it ended. */
  stop(): Promise<string>;
  ended: Promise<unknown>;
}

export function startMachine(workspace: Workspace, hardware: Hardware, start: Start): Promise<VirtualMachine> {
  const { token, snapshot, signal } = start;
  const stop = new AbortController();
  let text = snapshot?.console ?? "";
  let searched = text.length;
  let listeners: ((more: string) => void)[] = [];
  let started: (connections: Connections) => void;
  const connected = new Promise<Connections>((resolve) => {
    started = resolve;
  });
  const transcript = (): Transcript => readTranscript(text, token);

  let reportTimer: NodeJS.Timeout | undefined;
  const watch = setInterval(() => {
    if (text.length === searched || reportTimer) return;
    const recent = text.slice(text.lastIndexOf("\n", Math.max(0, searched - 1000)) + 1);
    searched = text.length;
    if (crashesIn(readTranscript(recent, token).kernel).length > 0 && transcript().step("booted") && !start.patient)
      reportTimer = setTimeout(() => stop.abort(), REPORT_SECONDS * 1000);
  }, 500);

  const ended = workspace
    .run(qemuCommand(workspace, hardware, start), {
      cwd: "guest",
      // QEMU opens a memory file for writing even where it maps it privately.
      writable: snapshot ? ["guest"] : [],
      userText: hardware.target.qemuArgs.join(" "),
      readable: hardware.readable,
      devices: hardware.accelerator === "kvm" ? ["/dev/kvm"] : [],
      stop: stop.signal,
      signal,
      onStart: (connections) => started(connections),
      onOutput(more) {
        text += more;
        for (const listener of listeners) listener(more);
      },
    })
    .finally(() => {
      clearInterval(watch);
      clearTimeout(reportTimer);
    });

  async function reaches(step: GuestStep, seconds?: number): Promise<boolean> {
    const timers = [seconds ?? BOOT_SILENCE_SECONDS[hardware.accelerator], seconds ?? BOOT_SECONDS].map((limit) =>
      setTimeout(() => stop.abort(), limit * 1000),
    );
    const mark = new RegExp(`faultline-${token}: ${step} .*\\r?\\n`);
    let listener = (_: string): void => {};
    const seen = new Promise<boolean>((resolve) => {
      listener = (more) => {
        if (seconds === undefined) timers[0]?.refresh();
        if (mark.test(text.slice(-more.length - 200)) && transcript().step(step)) resolve(true);
      };
    });
    listeners.push(listener);
    listener(text);
    return Promise.race([seen, ended.then(() => false)]).finally(() => {
      timers.forEach(clearTimeout);
      listeners = listeners.filter((other) => other !== listener);
    });
  }

  const running = connected.then(
    ({ input, sockets: [monitor, debug] }): VirtualMachine => ({
      monitor,
      debugger: debug,
      type: (keys) => void input.write(keys),
      transcript,
      reaches,
      onText: (listener) => void listeners.push(listener),
      stop() {
        stop.abort();
        // Node does not report the process as closed while a socket has unread data, so destroy the sockets.
        for (const socket of [monitor, debug]) socket.destroy();
        return ended.then(describeEnding);
      },
      ended,
    }),
  );
  return Promise.race([running, ended.then(() => running)]);
}

function describeEnding({ ending, status, output }: ProcessResult): string {
  if (ending === "stopped") return "the guest stopped answering";
  if (ending === "flood") return "the console flooded";
  // QEMU exits with 0 both for a reset and after SIGTERM, so look for its own messages in the console output.
  const complaint = output.match(/^(qemu[\w-]*|bwrap): (?!warning).*/gm)?.at(-1);
  if (status === 0 && !complaint) return "the guest reset";
  return `QEMU died (${complaint ?? `status ${status}`})`;
}

function qemuCommand(
  workspace: Workspace,
  hardware: Hardware,
  { token, initramfs, snapshot, debuggable }: Start,
): string[] {
  const { target, accelerator, cpus } = hardware;
  const facts = ARCHITECTURE_FACTS[target.arch];
  // Reading /proc/kallsyms is slow, so init is asked only for the addresses that the host cannot know.
  const addressed = [...(hardware.hasModules ? MODULE_LOADER : []), ...(target.prebuilt ? REPORTERS : [])];
  const forInit = [
    `FL_TOKEN=${token}`,
    `FL_TERMINAL=/dev/${facts.terminal}`,
    ...(addressed.length > 0 ? [`FL_ADDRESSES=${addressed.join(",")}`] : []),
  ];
  const commandLine = [
    `console=${facts.terminal}`,
    ...facts.kernelArgs,
    ...KERNEL_ARGS,
    ...forInit,
    ...target.kernelArgs,
  ];
  const backend = (id: string, bytes: number, path: string): string[] => {
    const file = workspace.inside(path).replaceAll(",", ",,");
    return [
      "-object",
      `memory-backend-file,id=${id},size=${bytes},mem-path=${file},share=${snapshot?.restores ? "off" : "on"}`,
    ];
  };
  const forSnapshot = snapshot && [
    ...[...backend("memory", target.memory * 2 ** 20, snapshot.memory), "-machine", "memory-backend=memory"],
    ...[
      ...backend("payload", PAYLOAD_BYTES, snapshot.payload),
      "-device",
      "ivshmem-plain,memdev=payload,master=on,addr=0xf",
    ],
    ...["-chardev", "socket,id=monitor,fd=4", "-mon", "monitor,mode=control"],
    ...(snapshot.restores ? ["-incoming", "defer"] : []),
  ];
  return [
    ...[facts.qemu, "-accel", accelerator, ...facts.machine[accelerator]],
    // A kernel without ACPI finds only one processor in each socket, so each gets a socket of its own.
    ...["-m", String(target.memory), "-smp", `${cpus},sockets=${cpus}`],
    ...["-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"],
    ...[
      "-kernel",
      workspace.inside(hardware.image),
      "-initrd",
      workspace.inside(initramfs),
      "-append",
      commandLine.join(" "),
    ],
    ...(forSnapshot ?? []),
    ...(debuggable ? ["-chardev", "socket,id=debugger,fd=5", "-gdb", "chardev:debugger"] : []),
    ...hardware.diskArgs,
    ...target.qemuArgs,
  ];
}
