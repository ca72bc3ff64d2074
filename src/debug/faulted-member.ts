import type { FaultedMember } from "../contract/crash.js";
import { EnvironmentError } from "../contract/errors.js";
import type { Binary } from "./binary.js";
import { baseName, disassemble, type ElfSymbol, type Instruction } from "./binutils.js";
import {
  type Access,
  argumentIn,
  calls,
  type Fault,
  findAccess,
  lastWrite,
  numberOf,
  OPERAND,
} from "./faulted-access.js";
import { openGdb } from "./gdb.js";
import { loadOneUnit } from "./gdb-index.js";
import { createInspector, type Inspector } from "./inspector.js";
import { memberAt } from "./layout.js";

/** In gdb's order. Only x86-64's instructions are followed. */
const REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ");
const [MOST_LOADS, MOST_INLINED] = [4, 8];

/**
 * gdb is shown a fake machine in which every register and memory word has a unique marker value. A variable for which
 * gdb prints a marker must live in that register or word.
 */
const markOfRegister = (register: string): bigint => BigInt(REGISTERS.indexOf(register) + 1) << 36n;
const markOfWord = (address: bigint): bigint => BigInt.asUintN(64, address ^ (1n << 44n));

async function readMarks(address: bigint, length: number): Promise<Buffer> {
  const skipped = Number(address % 8n);
  const words = BigUint64Array.from({ length: Math.ceil((skipped + length) / 8) }, (_, index) =>
    markOfWord(address + BigInt(index * 8 - skipped)),
  );
  return Buffer.from(words.buffer).subarray(skipped, skipped + length);
}

class Tracing {
  constructor(
    private readonly inspector: Inspector,
    private readonly binary: Binary,
    private readonly symbol: ElfSymbol,
    private readonly instructions: Instruction[],
  ) {}

  async stopAt(index: number): Promise<void> {
    const { binary, symbol } = this;
    const base = binary.isModule ? 1n << 48n : 0n;
    const counter = base + (this.instructions[index]?.address ?? 0n);
    const registers = Buffer.from(BigUint64Array.from([...REGISTERS.map(markOfRegister), counter]).buffer);
    const image = { path: binary.path, ...(binary.isModule && { sections: new Map([[symbol.section, base]]) }) };
    await this.inspector.enter({ key: "", registers, images: [image], read: readMarks });
  }

  /** The name of a struct pointer variable that has this value before the instruction. Its frame stays selected. */
  private async variableWith(index: number, value: bigint): Promise<string | undefined> {
    await this.stopAt(index);
    for (let frame = 0; frame < MOST_INLINED; frame++) {
      if (/No frame/.test(await this.inspector.selectFrame(frame))) break;
      for (const line of await this.inspector.variables()) {
        const [, name = "", printed] = /^(\w+) = (0x[0-9a-f]+)/.exec(line) ?? [];
        if (printed && BigInt(printed) === value && /\{$/m.test(await this.inspector.layout(`*${name}`))) return name;
      }
    }
    return undefined;
  }

  private globalAt({ text, relocations: [relocation] }: Instruction): string | undefined {
    const [, section, addend] = /^(.+?)([+-]0x\w+)?$/.exec(relocation?.target ?? "") ?? [];
    // A RIP-relative addend counts from the end of the four-byte displacement, so 4 is added back.
    const address = BigInt(numberOf(addend?.replace("+", "")) + 4);
    const name = section?.startsWith(".")
      ? this.binary.symbols.between(section, address, address)[0]?.name
      : address === 0n || !section
        ? (section ?? /<(\w+)>$/.exec(text)?.[1])
        : undefined;
    return name?.match(/^\w+$/)?.[0];
  }

  /** A C expression for a register's value before an instruction, found by tracing the loads that filled it. */
  async origin(index: number, register: string, loads = MOST_LOADS): Promise<string | undefined> {
    const at = lastWrite(this.instructions, index, register) ?? -1;
    const load = this.instructions[at];
    const [, from = ""] = /^mov (.+),%r\w+(?: +#.*)?$/.exec(load?.text ?? "") ?? [];
    if (!load || !from || loads === 0) return undefined;
    if (from.startsWith("%r"))
      return (await this.origin(at, from.slice(1), loads - 1)) ?? this.variable(at, from.slice(1));
    const [, displacement, base = ""] = OPERAND.exec(from) ?? [];
    if (base === "rip") return this.stopAt(at).then(() => this.globalAt(load));
    if (!base || from.includes(",")) return undefined;
    const slot = markOfWord(markOfRegister(base) + BigInt(numberOf(displacement)));
    const onStack = /^r[bs]p$/.test(base) ? await this.variableWith(at, slot) : undefined;
    const holder = onStack ? undefined : ((await this.variable(at, base)) ?? (await this.origin(at, base, loads - 1)));
    const member = holder && memberAt(await this.inspector.layout(`*${holder}`), numberOf(displacement));
    return onStack ?? (member ? `${holder}->${member.path.join(".")}` : undefined);
  }

  variable(index: number, register: string): Promise<string | undefined> {
    return this.variableWith(index, markOfRegister(register));
  }

  async member({ index, register, offset }: Access): Promise<FaultedMember | undefined> {
    const memberOf = async (pointer: string | undefined): Promise<ReturnType<typeof memberAt>> =>
      pointer ? memberAt(await this.inspector.layout(`*${pointer}`), offset) : undefined;
    const variable = await this.variable(index, register);
    const ofVariable = await memberOf(variable);
    const origin = await this.origin(index, register);
    const found = ofVariable ?? (await memberOf(origin));
    return found && { type: found.type, member: found.path[0] ?? "", offset, pointer: origin ?? variable };
  }
}

/** An instruction of a function. */
export interface Point {
  binary: Binary;
  symbol: ElfSymbol;
  address: bigint;
}

async function codeAt({ binary, symbol, address }: Point): Promise<{ instructions: Instruction[]; counter: number }> {
  const instructions = await disassemble(binary, symbol.section, symbol.address, symbol.address + BigInt(symbol.size));
  return { instructions, counter: instructions.findLastIndex((instruction) => instruction.address <= address) };
}

/** Runs `work` with only the function's compilation unit loaded in gdb, or the whole binary if that is not enough. */
async function withTracing<Result>(
  point: Point,
  instructions: Instruction[],
  work: (tracing: Tracing) => Promise<Result>,
  isNarrow = true,
): Promise<Result> {
  const { binary, symbol } = point;
  const gdb = await openGdb(binary.run, process.arch === "x64" ? "gdb" : "gdb-multiarch");
  try {
    const inspector = createInspector(gdb, "");
    const tracing = new Tracing(inspector, binary, symbol, instructions);
    const isLoaded = isNarrow && (await loadOneUnit(gdb, binary, symbol.address, () => tracing.stopAt(0)));
    if (!isLoaded || (await inspector.stack(1))[0]?.line) return await work(tracing);
  } catch (error) {
    if (!isNarrow || !(error instanceof EnvironmentError)) throw error;
  } finally {
    await gdb.close();
  }
  return withTracing(point, instructions, work, false);
}

/** A C expression for the argument that the caller passed in a register. */
async function passedBy(caller: Point, callee: ElfSymbol, register: string): Promise<string | undefined> {
  const { instructions, counter } = await codeAt(caller);
  // After a tail call, the next frame is not the direct caller, so its registers say nothing about the argument.
  if (!calls(instructions[counter], baseName(callee.name))) return undefined;
  return withTracing(caller, instructions, (tracing) => tracing.origin(counter, register));
}

/** Finds the struct member behind a near-null fault address, in the function that faulted or made a call at `point`. */
export async function findFaultedMember(
  point: Point,
  fault: Fault,
  caller: Point | undefined,
): Promise<FaultedMember | undefined> {
  if (!point.binary.machine.includes("X86-64")) return undefined;
  const { instructions, counter } = await codeAt(point);
  const access = counter < 0 ? undefined : findAccess(instructions, counter, fault);
  if (!access) return undefined;
  const argument = argumentIn(instructions, access.index, access.register);
  const [member, passed] = await Promise.all([
    withTracing(point, instructions, (tracing) => tracing.member(access)),
    caller && argument ? passedBy(caller, point.symbol, argument) : undefined,
  ]);
  return member && { ...member, pointer: passed ?? member.pointer };
}
