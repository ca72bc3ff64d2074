import { baseName, CALL, type Instruction } from "./binutils.js";

/** How many instructions away from a sanitizer's check to look for the access that it guards. */
const NEARBY = 10;
/** KASAN reports an address only to the precision of its 8-byte granule. */
const GRANULE = 8;
export const OPERAND = /(?<![:\w-])(-?0x[0-9a-f]+)?\(%(r\w+)(?:,[^)]*)?\)/;
const ARGUMENTS = ["rdi", "rsi", "rdx", "rcx", "r8", "r9"];
const KEPT_OVER_A_CALL = /^r(?:bx|bp|1[2-5])$/;

/** A null dereference: before the instruction at `index`, `register` is null, and the fault is at `offset` from it. */
export interface Access {
  index: number;
  register: string;
  offset: number;
}

/** How a frame touched the bad address: in the faulting instruction, in a sanitizer's check, or through a callee. */
export type Fault = { address: number } & ({ by: "instruction" | "check" } | { by: "callee"; argument: number });

export const numberOf = (text = "0"): number => (text.startsWith("-") ? -Number(text.slice(1)) : Number(text));

/** The base register and displacement of an instruction's memory operand. */
export function operandOf(text: string): { register: string; added: number } | undefined {
  const [, added, register] = OPERAND.exec(text) ?? [];
  return register && !/^r[si]p$/.test(register) && !text.includes("nop")
    ? { register, added: numberOf(added) }
    : undefined;
}

/** Like `operandOf`, for an `add` or `lea` that only computes a member's address. */
function sumOf(text: string): ReturnType<typeof operandOf> {
  const [, added, register] = /^add \$(0x\w+),%(r\w+)$/.exec(text) ?? [];
  if (register) return register === "rsp" ? undefined : { register, added: numberOf(added) };
  return /^lea [^,]*,%r\w+$/.test(text) ? operandOf(text) : undefined;
}

const calleeOf = ({ text, relocations: [relocation] }: Instruction): string =>
  baseName(relocation?.target ?? /<(.*)>/.exec(text)?.[1] ?? "");

export const calls = (instruction: Instruction | undefined, name: string): boolean =>
  instruction !== undefined && CALL.test(instruction.text) && calleeOf(instruction) === name;

/**
 * The index of the instruction that last wrote a register before `index`: -1 if none did, and undefined if a jump from
 * elsewhere lands between the two.
 */
export function lastWrite(instructions: Instruction[], index: number, register: string): number | undefined {
  const low = register.replace(/^r([a-z]+)$/, "e$1").replace(/^r\d+$/, "$&d");
  const written = new RegExp(`%(?:${register}|${low})(?: +#.*)?$`);
  const writes = (instruction: Instruction): boolean =>
    CALL.test(instruction.text)
      ? !KEPT_OVER_A_CALL.test(register) && !calls(instruction, "__fentry__")
      : written.test(instruction.text) && !/^(?:cmp|test|push)/.test(instruction.text);
  const at = instructions.slice(0, index).findLastIndex(writes);
  const [from = 0n, to = 0n] = [instructions[Math.max(at, 0)]?.address, instructions[index]?.address];
  function comesIn({ text, relocations }: Instruction, place: number): boolean {
    const target = relocations.length === 0 ? /^j\w+ ([0-9a-f]+) </.exec(text)?.[1] : undefined;
    const isInside = target !== undefined && from < BigInt(`0x${target}`) && BigInt(`0x${target}`) <= to;
    return isInside && (place < at || place >= index);
  }
  return instructions.some(comesIn) ? undefined : at;
}

const copiedBy = (instruction: Instruction | undefined): string | undefined =>
  /^mov %(r\w+),%r\w+$/.exec(instruction?.text ?? "")?.[1];

/** The argument register from which a register's current value was copied; undefined if the value is no argument. */
export function argumentIn(instructions: Instruction[], index: number, register: string): string | undefined {
  const at = lastWrite(instructions, index, register);
  if (at === undefined || at < 0) return at && ARGUMENTS.includes(register) ? register : undefined;
  const copied = copiedBy(instructions[at]);
  return copied && argumentIn(instructions, at, copied);
}

/** Finds the instruction that computed a register by adding `added` to a null pointer, following register copies. */
function findSum(
  instructions: Instruction[],
  index: number,
  register: string,
  added: number,
): Omit<Access, "offset"> | undefined {
  const at = lastWrite(instructions, index, register) ?? -1;
  const copied = copiedBy(instructions[at]);
  if (copied) return findSum(instructions, at, copied, added);
  const sum = sumOf(instructions[at]?.text ?? "");
  return sum?.added === added ? { index: at, register: sum.register } : undefined;
}

function findChecked(instructions: Instruction[], counter: number, address: number): Access | undefined {
  const nearFirst = Array.from({ length: 2 * NEARBY }, (_, step) => counter + (step % 2 ? -(step + 1) / 2 : step / 2));
  const accesses = nearFirst.flatMap((index) => {
    const text = instructions[index]?.text ?? "";
    const found = sumOf(text) ?? operandOf(text);
    // Skip indexed operands, which are KASAN's own accesses to shadow memory.
    return found && !/,1\)/.test(text) ? { index, register: found.register, offset: found.added } : [];
  });
  return accesses.find(({ offset }) => offset >= address && offset < address + (address % GRANULE ? 1 : GRANULE));
}

/** Finds the null pointer behind a fault. `counter` is the index of the faulting instruction or call. */
export function findAccess(instructions: Instruction[], counter: number, fault: Fault): Access | undefined {
  const offset = fault.address;
  if (fault.by === "check") return findChecked(instructions, counter, offset);
  if (fault.by === "callee") {
    const sums = ARGUMENTS.flatMap((register) => findSum(instructions, counter, register, fault.argument) ?? []);
    return sums[0] && sums.length === 1 ? { ...sums[0], offset } : undefined;
  }
  const operand = operandOf(instructions[counter]?.text ?? "");
  if (!operand) return undefined;
  const { register, added } = operand;
  const found =
    added === offset ? { index: counter, register } : findSum(instructions, counter, register, offset - added);
  return found && { ...found, offset };
}
