import type { Duplex } from "node:stream";
import type { Image } from "../../debug/remote.js";
import type { Breakpoint, Hit, RunOptions } from "../harness.js";
import type { Debugging } from "../kernel/architectures.js";
import type { Transcript } from "./console.js";
import { openGdbStub } from "./gdb-stub.js";
import { MODULE_LOADER, readModuleName, readSections } from "./loaded-modules.js";
import { mayFail, skipCall, trappedRegisters, wordAt } from "./registers.js";

/** A return breakpoint is dropped after this many hits: each costs milliseconds, and some run on every system call. */
const MOST_RETURNS = 40;
/** Every report of the kernel calls one of these early. */
export const REPORTERS = ["__show_regs", "dump_stack_print_info", "show_stack"];

export interface WatchedGuest extends Debugging {
  cpus: number;
  vmlinux: string | undefined;
  /** The files of the modules that were built, by name. */
  modules: Map<string, string>;
}

/** Watches a guest through QEMU's gdb stub, which needs no kernel support and which the kernel cannot deceive. */
export interface GuestWatcher {
  /** From now on, notes where modules are loaded. */
  followModules(): Promise<void>;
  /** From now on, records the breakpoints that are hit. */
  arm(): Promise<void>;
  /** The hits so far; undefined if some breakpoint could not be set. */
  hits(): Hit[] | undefined;
  /** Settles once QEMU has gone, or `onStop` has failed. */
  ended: Promise<void>;
}

export function watchGuest(
  socket: Duplex,
  guest: WatchedGuest,
  { breakpoints = [], onStop }: Pick<RunOptions, "breakpoints" | "onStop">,
  { addressOf }: Transcript,
): GuestWatcher {
  const gdb = openGdbStub(socket, guest.breakpointBytes);
  const [finalize, initialize] = MODULE_LOADER.map(addressOf);
  const inModules = breakpoints.some(({ binary }) => binary.module);
  const sections = new Map<string, Map<string, bigint>>();
  const planted = new Map<bigint, Breakpoint[]>();
  const counts = new Map<Breakpoint | string, number>();
  const hits: Hit[] = [];
  const waiting: (() => Promise<void>)[] = [];
  let isArmed = false;
  let isReliable = !inModules || (finalize !== 0n && initialize !== 0n);
  /** The CPU that a `wait` breakpoint has paused. Only one waits at a time, so the others can pass that line. */
  let held: { processor: number; address: bigint; isDue: boolean } | undefined;

  const counterOf = (breakpoint: Breakpoint): Breakpoint | string =>
    breakpoint.kind === "return" ? breakpoint : breakpoint.key;
  const mostOf = (breakpoint: Breakpoint): number =>
    "most" in breakpoint ? breakpoint.most : breakpoint.kind === "once" ? 1 : MOST_RETURNS;
  const isWanted = (breakpoint: Breakpoint): boolean => (counts.get(counterOf(breakpoint)) ?? 0) < mostOf(breakpoint);

  function placeOf(breakpoint: Breakpoint): bigint | undefined {
    const { binary, section, address } = breakpoint;
    if (breakpoint.kind === "crash") return address || addressOf(breakpoint.reporter ?? "") || undefined;
    const start = binary.module ? sections.get(binary.module)?.get(section) : 0n;
    return start === undefined ? undefined : start + address;
  }

  /** Syncs QEMU's breakpoints with those still wanted, using each module's current load address. */
  async function replant(): Promise<void> {
    const wanted = new Map<bigint, Breakpoint[]>();
    for (const breakpoint of breakpoints.filter((each) => isArmed && isWanted(each))) {
      const place = placeOf(breakpoint);
      if (place !== undefined) wanted.set(place, [...(wanted.get(place) ?? []), breakpoint]);
    }
    for (const address of planted.keys()) if (!wanted.has(address)) await gdb.setBreakpoint(address, false);
    for (const address of wanted.keys())
      if (!planted.has(address) && !(await gdb.setBreakpoint(address, true))) isReliable = false;
    planted.clear();
    for (const [address, here] of wanted) planted.set(address, here);
  }

  function images(): Image[] {
    const modules = [...sections].map(([name, own]) => ({ path: guest.modules.get(name) ?? "", sections: own }));
    return [...(guest.vmlinux ? [{ path: guest.vmlinux }] : []), ...modules];
  }

  function hold(processor: number, address: bigint, milliseconds: number): void {
    const wait = { processor, address, isDue: false };
    held = wait;
    setTimeout(() => {
      wait.isDue = true;
      gdb.interrupt();
    }, milliseconds).unref();
  }

  /** Performs a breakpoint's action. Returns true if that moved the program counter. */
  async function act(breakpoint: Breakpoint, processor: number, registers: Buffer): Promise<boolean> {
    const { key } = breakpoint;
    if (!isWanted(breakpoint) || (breakpoint.kind === "wait" && (held || guest.cpus === 1))) return false;
    if (breakpoint.kind === "fail" && !mayFail(registers, guest, breakpoint.flags)) return false;
    counts.set(counterOf(breakpoint), (counts.get(counterOf(breakpoint)) ?? 0) + 1);
    if (breakpoint.kind === "fail" && isWanted(breakpoint)) return false;
    hits.push({ key, result: Number(BigInt.asIntN(32, wordAt(registers, guest.result))) });

    if (breakpoint.kind === "wait") hold(processor, wordAt(registers, guest.counter), breakpoint.milliseconds);
    if (breakpoint.kind === "fail") await skipCall(gdb, registers, guest, breakpoint.length);
    if (onStop && (breakpoint.kind === "probe" || breakpoint.kind === "crash")) {
      const hasTrapped = breakpoint.kind === "crash" && breakpoint.reporter === "__show_regs";
      const shown = hasTrapped ? await trappedRegisters(gdb, registers, guest) : registers;
      await onStop({ key, registers: shown, images: images(), read: gdb.read });
    }
    return breakpoint.kind === "fail";
  }

  let loading: [name: string, sections: Map<string, bigint>] | undefined;
  async function noteModules(counter: bigint, registers: Buffer): Promise<void> {
    const [header = 0n, headers = 0n, module = 0n] = guest.arguments.map((place) => wordAt(registers, place));
    if (counter === finalize) {
      const name = await readModuleName(gdb, module);
      // Read the sections on every load, as a module may be loaded where another was before.
      if (guest.modules.has(name)) loading = [name, await readSections(gdb, header, headers)];
    }
    // Publish the addresses only at do_init_module. The kernel patches a module's code after module_finalize, which
    // under KVM would overwrite a breakpoint.
    if (counter === initialize && loading && loading[0] === (await readModuleName(gdb, header)))
      sections.set(...loading);
  }

  async function stepOver(processor: number, address: bigint): Promise<void> {
    if (!planted.has(address) && address !== finalize && address !== initialize) return;
    await gdb.setBreakpoint(address, false);
    await gdb.step(processor);
    await gdb.setBreakpoint(address, true);
  }

  async function serve(processor: number): Promise<void> {
    const registers = await gdb.registers(guest.counter + 1);
    const counter = wordAt(registers, guest.counter);
    let hasLeft = false;
    for (const breakpoint of planted.get(counter) ?? []) hasLeft ||= await act(breakpoint, processor, registers);
    await noteModules(counter, registers);
    await replant();
    if (!hasLeft && held?.processor !== processor) await stepOver(processor, counter);
  }

  const processors = Array.from({ length: guest.cpus }, (_, index) => index + 1);
  const ended = (async () => {
    for (let processor = await gdb.stopped(); processor; processor = await gdb.stopped()) {
      if (processor !== held?.processor) await serve(processor);
      for (let task = waiting.shift(); task; task = waiting.shift()) await task();
      if (held?.isDue) {
        await stepOver(held.processor, held.address);
        held = undefined;
      }
      gdb.resume(held && processors.filter((other) => other !== held?.processor));
    }
  })();

  function whileStopped(task: () => Promise<unknown>): Promise<void> {
    const done = new Promise<void>((resolve) => waiting.push(() => task().then(() => resolve())));
    gdb.interrupt();
    return Promise.race([done, ended]);
  }

  return {
    async followModules() {
      if (!(inModules || onStop) || !finalize || !initialize) return;
      await whileStopped(async () => (await gdb.setBreakpoint(finalize, true)) && gdb.setBreakpoint(initialize, true));
    },
    arm: () =>
      whileStopped(() => {
        isArmed = true;
        return replant();
      }),
    hits: () => (isArmed && isReliable ? hits : undefined),
    ended,
  };
}
