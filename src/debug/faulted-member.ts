import type { FaultedMember } from "../contract/crash.js";
import type { Binary, BinarySymbol, Instruction } from "./binary.js";
import { openGdb } from "./gdb.js";
import { createInspector, type Inspector } from "./inspector.js";
import { memberAt } from "./layout.js";
import type { RunTool } from "./tools.js";

/** In gdb's order. Only x86-64's instructions are followed. */
const REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ");
const KEPT_OVER_A_CALL = /^r(?:bx|bp|1[2-5])$/;
/** A sanitizer's check, or a call that is handed the member's address, stands this near to the access. */
const NEARBY = 10;
const [MOST_LOADS, MOST_INLINED] = [4, 8];
const OPERAND = /(?<![:\w])(-?0x[0-9a-f]+)?\(%(r\w+)(?:,[^)]*)?\)/;

/**
 * gdb is shown a machine in which every register and every word of memory has a value of its own. Whichever variable
 * it then gives that value lives there.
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

const numberOf = (text = "0"): number => (text.startsWith("-") ? -Number(text.slice(1)) : Number(text));

/** The instruction nearest to the counter that adds the offset to a register. */
function findAccess(
  instructions: Instruction[],
  counter: number,
  offset: number,
): { index: number; register: string } | undefined {
  const nearFirst = Array.from({ length: 2 * NEARBY }, (_, step) => counter + (step % 2 ? -(step + 1) / 2 : step / 2));
  for (const index of nearFirst) {
    const text = instructions[index]?.text ?? "nop";
    const [, added, register] = OPERAND.exec(text) ?? /^add \$(0x\w+),%(r\w+)$/.exec(text) ?? [];
    // KASAN's own access is to its shadow, with an index.
    const isShadow = offset === 0 && /,1\)/.test(text);
    if (register && !/^r[si]p$/.test(register) && !/nop/.test(text) && !isShadow && numberOf(added) === offset)
      return { index, register };
  }
  return undefined;
}

class Tracing {
  constructor(
    private readonly inspector: Inspector,
    private readonly binary: Binary,
    private readonly symbol: BinarySymbol,
    private readonly instructions: Instruction[],
  ) {}

  private async stopAt(index: number): Promise<void> {
    const { binary, symbol } = this;
    const base = binary.isModule ? 1n << 48n : 0n;
    const counter = base + (this.instructions[index]?.address ?? 0n);
    const registers = Buffer.from(BigUint64Array.from([...REGISTERS.map(markOfRegister), counter]).buffer);
    const image = { path: binary.path, ...(binary.isModule && { sections: new Map([[symbol.section, base]]) }) };
    await this.inspector.enter({ key: "", registers, images: [image], read: readMarks });
  }

  /** A pointer variable with this value before the instruction. Its frame stays selected. */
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

  private globalAt({ text, relocation }: Instruction): string | undefined {
    const [, section, addend] = /^(.+?)([+-]0x\w+)?$/.exec(relocation ?? "") ?? [];
    // The addend counts from the end of the instruction's four bytes of displacement.
    const address = BigInt(numberOf(addend?.replace("+", "")) + 4);
    const local = this.binary.symbols.find((each) => each.section === section && each.address === address);
    return (section?.startsWith(".") ? local?.name : (section ?? /<(\w+)>$/.exec(text)?.[1]))?.match(/^\w+$/)?.[0];
  }

  /** C for what a register holds before an instruction, by the load that filled it. It reads straight back, past any jump. */
  async origin(index: number, register: string, loads = MOST_LOADS): Promise<string | undefined> {
    const low = register.replace(/^r([a-z]+)$/, "e$1").replace(/^r\d+$/, "$&d");
    const writes = ({ text }: Instruction): boolean =>
      (new RegExp(`%(?:${register}|${low})(?: +#.*)?$`).test(text) && !/^(?:cmp|test|push)/.test(text)) ||
      (text.startsWith("call") && !KEPT_OVER_A_CALL.test(register));
    const at = this.instructions.slice(0, index).findLastIndex(writes);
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
}

/** The member behind a small fault address, in the function that ran or called at `counter`. */
export async function findFaultedMember(
  run: RunTool,
  { binary, symbol, counter }: { binary: Binary; symbol: BinarySymbol; counter: bigint },
  offset: number,
): Promise<FaultedMember | undefined> {
  if (!binary.machine.includes("X86-64")) return undefined;
  const instructions = await binary.disassemble(symbol);
  const index = instructions.findLastIndex(({ address }) => address <= counter);
  const access = index < 0 ? undefined : findAccess(instructions, index, offset);
  if (!access) return undefined;
  const gdb = await openGdb(run, process.arch === "x64" ? "gdb" : "gdb-multiarch");
  try {
    const inspector = createInspector(gdb, "");
    const tracing = new Tracing(inspector, binary, symbol, instructions);
    const memberOf = async (pointer: string | undefined): Promise<ReturnType<typeof memberAt>> =>
      pointer ? memberAt(await inspector.layout(`*${pointer}`), offset) : undefined;
    const variable = await tracing.variable(access.index, access.register);
    const ofVariable = await memberOf(variable);
    const origin = await tracing.origin(access.index, access.register);
    const ofOrigin = await memberOf(origin);
    const found = ofVariable ?? ofOrigin;
    return found && { type: found.type, member: found.path[0] ?? "", offset, pointer: origin ?? variable };
  } finally {
    await gdb.close();
  }
}
