import type { Debugging } from "../kernel/architectures.js";
import type { GdbStub } from "./gdb-stub.js";

/** `__GFP_NOFAIL`, which has been this bit since Linux 4.18. */
const MAY_NOT_FAIL = 0x8000n;

export const wordAt = (words: Buffer, place: number): bigint =>
  words.length >= place * 8 + 8 ? words.readBigUInt64LE(place * 8) : 0n;

/** Whether the allocator call at the program counter may fail: it has no GFP flags, or they lack `__GFP_NOFAIL`. */
export function mayFail(registers: Buffer, facts: Debugging, flags: number | undefined): boolean {
  return flags === undefined || (wordAt(registers, facts.arguments[flags] ?? 0) & MAY_NOT_FAIL) === 0n;
}

/** Goes on as if the call at the program counter had returned NULL. `length` is 0 for a tail call. */
export async function skipCall(gdb: GdbStub, registers: Buffer, facts: Debugging, length: number): Promise<void> {
  const changed = Buffer.from(registers);
  const set = (place: number, value: bigint): number => changed.writeBigUInt64LE(value, place * 8);
  const stack = wordAt(registers, facts.stack);
  set(facts.result, 0n);
  if (length > 0) set(facts.counter, wordAt(registers, facts.counter) + BigInt(length));
  else if (facts.link !== undefined) set(facts.counter, wordAt(registers, facts.link));
  else {
    set(facts.counter, wordAt(await gdb.read(stack, 8), 0));
    set(facts.stack, stack + 8n);
  }
  await gdb.setRegisters(changed);
}

/** At `__show_regs`, reads the trapping code's registers from `pt_regs`, as gdb cannot unwind through the trap. */
export async function trappedRegisters(gdb: GdbStub, registers: Buffer, facts: Debugging): Promise<Buffer> {
  const address = wordAt(registers, facts.arguments[0]);
  const saved = await gdb.read(address, (Math.max(...facts.savedRegisters) + 1) * 8);
  return Buffer.from(BigUint64Array.from(facts.savedRegisters, (place) => wordAt(saved, place)).buffer);
}
