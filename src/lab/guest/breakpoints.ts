import type { Duplex } from "node:stream";
import type { ArchitectureFacts } from "../kernel/architectures.js";
import type { Breakpoint, Hit } from "../rig.js";
import type { Transcript } from "./console.js";
import { type GdbStub, openGdbStub } from "./gdb-stub.js";

/** Each stop costs milliseconds, and some of these functions run for every system call. */
const MOST_RETURNS = 40;
/** Where `struct module` has its name, after its state and its place in the list. */
const MODULE_NAME = { offset: 24n, bytes: 56 };
const SECTION_HEADER_BYTES = 64;

/** Watches a running guest through QEMU's debugger, which needs nothing of the kernel and which it cannot deceive. */
export interface GuestWatcher {
  /** From now on, notes where modules are loaded. */
  followModules(): Promise<void>;
  /** From now on, records the breakpoints that are hit. */
  arm(): Promise<void>;
  /** Undefined if some breakpoint could not be set. */
  hits(): Hit[] | undefined;
}

export function watchGuest(
  socket: Duplex,
  { debugging }: ArchitectureFacts,
  breakpoints: Breakpoint[],
  { step }: Transcript,
): GuestWatcher {
  const gdb = openGdbStub(socket, debugging.breakpointBytes);
  const [finalize, initialize] = (["module_finalize", "do_init_module"] as const).map((name) =>
    BigInt(`0x${step(name)?.value ?? 0}`),
  );
  const inModules = breakpoints.some(({ binary }) => binary.module);
  const sections = new Map<string, Map<string, bigint>>();
  const planted = new Map<bigint, Breakpoint[]>();
  const counts = new Map<Breakpoint, number>();
  const hits: Hit[] = [];
  const waiting: (() => Promise<void>)[] = [];
  let isArmed = false;
  let isReliable = !inModules || (finalize !== 0n && initialize !== 0n);

  const isWanted = (breakpoint: Breakpoint): boolean =>
    (counts.get(breakpoint) ?? 0) < (breakpoint.kind === "once" ? 1 : MOST_RETURNS);
  const isDone = ({ key, kind }: Breakpoint): boolean => kind === "once" && hits.some((hit) => hit.key === key);

  /** Makes the guest's breakpoints those that are still wanted, at the addresses that their modules now have. */
  async function replant(): Promise<void> {
    const wanted = new Map<bigint, Breakpoint[]>();
    for (const breakpoint of breakpoints.filter((each) => isArmed && isWanted(each) && !isDone(each))) {
      const { binary, section, address } = breakpoint;
      const start = binary.module ? sections.get(binary.module)?.get(section) : 0n;
      if (start !== undefined) wanted.set(start + address, [...(wanted.get(start + address) ?? []), breakpoint]);
    }
    for (const address of planted.keys()) if (!wanted.has(address)) await gdb.setBreakpoint(address, false);
    for (const address of wanted.keys())
      if (!planted.has(address) && !(await gdb.setBreakpoint(address, true))) isReliable = false;
    planted.clear();
    for (const [address, here] of wanted) planted.set(address, here);
  }

  let loading: [name: string, sections: Map<string, bigint>] | undefined;
  async function onStop(processor: string): Promise<void> {
    const register = await gdb.registers();
    const counter = register(debugging.counter);
    const [header, headers, module] = debugging.arguments.map(register) as [bigint, bigint, bigint];
    for (const breakpoint of planted.get(counter) ?? []) {
      counts.set(breakpoint, (counts.get(breakpoint) ?? 0) + 1);
      hits.push({ key: breakpoint.key, result: Number(BigInt.asIntN(32, register(debugging.result))) });
    }
    if (counter === finalize) {
      const name = await readModuleName(gdb, module);
      // It may be loaded where another was before.
      if (breakpoints.some(({ binary }) => binary.module === name))
        loading = [name, await readSections(gdb, header, headers)];
    }
    // The kernel rewrites a module's code between the two, which would undo a breakpoint under KVM.
    if (counter === initialize && loading && loading[0] === (await readModuleName(gdb, header)))
      sections.set(...loading);
    await replant();
    if (!planted.has(counter) && counter !== finalize && counter !== initialize) return;
    await gdb.setBreakpoint(counter, false);
    await gdb.step(processor);
    await gdb.setBreakpoint(counter, true);
  }

  const served = (async () => {
    for (let processor = await gdb.stopped(); processor; processor = await gdb.stopped()) {
      await onStop(processor);
      for (let task = waiting.shift(); task; task = waiting.shift()) await task();
      gdb.resume();
    }
  })();

  function whileStopped(task: () => Promise<unknown>): Promise<void> {
    const done = new Promise<void>((resolve) => waiting.push(() => task().then(() => resolve())));
    gdb.interrupt();
    return Promise.race([done, served]);
  }

  return {
    async followModules() {
      if (!inModules || !finalize || !initialize) return;
      await whileStopped(async () => (await gdb.setBreakpoint(finalize, true)) && gdb.setBreakpoint(initialize, true));
    },
    arm: () =>
      whileStopped(() => {
        isArmed = true;
        return replant();
      }),
    hits: () => (isArmed && isReliable ? hits : undefined),
  };
}

const textAt = (bytes: Buffer, start: number): string => bytes.toString("latin1", start).split("\0", 1)[0] ?? "";

async function readModuleName(gdb: GdbStub, module: bigint): Promise<string> {
  return textAt(await gdb.read(module + MODULE_NAME.offset, MODULE_NAME.bytes), 0);
}

/** The kernel hands `module_finalize` the module's ELF headers, in which it has put each section's final address. */
async function readSections(gdb: GdbStub, header: bigint, headers: bigint): Promise<Map<string, bigint>> {
  const elf = await gdb.read(header, 64);
  const table = await gdb.read(headers, elf.readUInt16LE(60) * SECTION_HEADER_BYTES);
  const sections = Array.from({ length: elf.readUInt16LE(60) }, (_, index) => {
    const fields = table.subarray(index * SECTION_HEADER_BYTES);
    return {
      name: fields.readUInt32LE(0),
      address: fields.readBigUInt64LE(16),
      offset: fields.readBigUInt64LE(24),
      size: fields.readUInt32LE(32),
    };
  });
  const strings = sections[elf.readUInt16LE(62)];
  const names = strings ? await gdb.read(header + strings.offset, Math.min(strings.size, 2 ** 20)) : Buffer.alloc(0);
  return new Map(sections.map(({ name, address }) => [textAt(names.subarray(name, name + 512), 0), address]));
}
