import type { Instruction } from "./binutils.js";

/** A sanitizer's check, or a call that is handed the member's address, stands this near to the access. */
const NEARBY = 10;
/** KASAN tells an address only to the granule. */
const GRANULE = 8;
export const OPERAND = /(?<![:\w-])(-?0x[0-9a-f]+)?\(%(r\w+)(?:,[^)]*)?\)/;
const KEPT_OVER_A_CALL = /^r(?:bx|bp|1[2-5])$/;

/** Before the instruction at `index`, the register holds a null pointer, and `offset` from it is what faulted. */
export interface Access {
  index: number;
  register: string;
  offset: number;
}

/** How a frame came to the address: by the instruction that faulted, by one that a sanitizer checked, or in a callee. */
export type Fault = { address: number } & ({ by: "instruction" | "check" } | { by: "callee"; argument: number });

export const numberOf = (text = "0"): number => (text.startsWith("-") ? -Number(text.slice(1)) : Number(text));

/** The register that an instruction goes to memory by, and what it adds to it. */
export function operandOf(text: string): { register: string; added: number } | undefined {
  const [, added, register] = OPERAND.exec(text) ?? [];
  return register && !/^r[si]p$/.test(register) && !text.includes("nop")
    ? { register, added: numberOf(added) }
    : undefined;
}

/** As `operandOf`, for one that only works out a member's address. */
function sumOf(text: string): ReturnType<typeof operandOf> {
  const [, added, register] = /^add \$(0x\w+),%(r\w+)$/.exec(text) ?? [];
  if (register) return register === "rsp" ? undefined : { register, added: numberOf(added) };
  return /^lea [^,]*,%r\w+$/.test(text) ? operandOf(text) : undefined;
}

/** The instruction that last wrote a register; -1 if there is none, or a jump may have come in since. */
export function lastWrite(instructions: Instruction[], index: number, register: string): number {
  const low = register.replace(/^r([a-z]+)$/, "e$1").replace(/^r\d+$/, "$&d");
  const written = new RegExp(`%(?:${register}|${low})(?: +#.*)?$`);
  const writes = ({ text }: Instruction): boolean =>
    (written.test(text) && !/^(?:cmp|test|push)/.test(text)) ||
    (text.startsWith("call") && !KEPT_OVER_A_CALL.test(register));
  const at = instructions.slice(0, index).findLastIndex(writes);
  const [from = 0n, to = 0n] = [instructions[at]?.address, instructions[index]?.address];
  const comesIn = ({ text, relocations }: Instruction, place: number): boolean => {
    const target = relocations.length === 0 ? /^j\w+ ([0-9a-f]+) </.exec(text)?.[1] : undefined;
    return (
      target !== undefined &&
      (place < at || place >= index) &&
      BigInt(`0x${target}`) > from &&
      BigInt(`0x${target}`) <= to
    );
  };
  return instructions.some(comesIn) ? -1 : at;
}

/** Where a register was made from a null pointer by adding `added`. */
function findSum(
  instructions: Instruction[],
  index: number,
  register: string,
  added: number,
): Omit<Access, "offset"> | undefined {
  const at = lastWrite(instructions, index, register);
  const text = instructions[at]?.text ?? "";
  const copied = /^mov %(r\w+),%r\w+$/.exec(text)?.[1];
  if (copied) return findSum(instructions, at, copied, added);
  const sum = sumOf(text);
  return sum?.added === added ? { index: at, register: sum.register } : undefined;
}

function findChecked(instructions: Instruction[], counter: number, address: number): Access | undefined {
  const nearFirst = Array.from({ length: 2 * NEARBY }, (_, step) => counter + (step % 2 ? -(step + 1) / 2 : step / 2));
  const accesses = nearFirst.flatMap((index) => {
    const text = instructions[index]?.text ?? "";
    const found = sumOf(text) ?? operandOf(text);
    // KASAN's own access is to its shadow, with an index.
    return found && !/,1\)/.test(text) ? { index, register: found.register, offset: found.added } : [];
  });
  return accesses.find(({ offset }) => offset >= address && offset < address + (address % GRANULE ? 1 : GRANULE));
}

/** `counter` is the place of the instruction that ran or called, among those of its function. */
export function findAccess(instructions: Instruction[], counter: number, fault: Fault): Access | undefined {
  const offset = fault.address;
  if (fault.by === "check") return findChecked(instructions, counter, offset);
  if (fault.by === "callee") {
    const sums = ["rdi", "rsi", "rdx", "rcx"].flatMap(
      (register) => findSum(instructions, counter, register, fault.argument) ?? [],
    );
    return sums[0] && sums.length === 1 ? { ...sums[0], offset } : undefined;
  }
  const operand = operandOf(instructions[counter]?.text ?? "");
  if (!operand) return undefined;
  const { register, added } = operand;
  const found =
    added === offset ? { index: counter, register } : findSum(instructions, counter, register, offset - added);
  return found && { ...found, offset };
}
