import type { Crash } from "../contract/crash.js";
import type { Code } from "../parse/report/dump.js";
import type { Binary } from "./binary.js";
import { asOctal, disassemble, type ElfSymbol, type Instruction, readInstructions } from "./binutils.js";
import type { RunTool } from "./tools.js";

const LONGEST_INSTRUCTION = 15;
/** How many bytes back to look for the start of the preceding function. */
const LONGEST_NEIGHBOUR = 0x1000n;
const DISASSEMBLERS: Record<string, string> = {
  x86: "objdump -m i386:x86-64",
  i386: "objdump -m i386",
  arm64: `${process.arch === "arm64" ? "" : "aarch64-linux-gnu-"}objdump -m aarch64`,
};

/** Instructions that the kernel patches at run time: for alternatives, tracing and static keys. */
const REWRITTEN = new RegExp(
  `^(?:cs |ds |rex\\S* )*(?:${[
    "call|jmp|nop|ret|int3|lock|xchg %ax,%ax|data16|endbr|movabs|ud1|j\\w+ \\w+ <__(?:SCT__|x86_)",
    "rdtsc|prefetch|clflush|clwb|xsave|xrstor|wrmsr|[lms]fence|swapgs|verw|rep (?:stos|movs)|lsl|vmm?call",
    // In the slab allocator's fast path, an alternative replaces this with cmpxchg16b.
    "lea \\(%r\\w+\\),%rsi$",
    "bl?\\b|adrp|mrs|msr|mov x9, x30|paciasp|autiasp",
  ].join("|")})`,
);
/** Matches a kernel or per-CPU address, which KASLR relocates. */
const MOVED = /0xffffffff[89a-f]|-0x7\w{7}\b|%rip|%gs/;
/** Constants that the kernel fills in while it boots. */
const PLACEHOLDER = /^shr \$0xc,%e|\$0x89abcdef\b/;

function agrees({ address, bytes, text, relocations }: Instruction, ran: Buffer, isModule: boolean): boolean {
  const differing = [...bytes.keys()].filter((index) => bytes[index] !== ran[index]);
  if (differing.length === 0 || REWRITTEN.test(text) || (!isModule && PLACEHOLDER.test(text))) return true;
  // Only the first byte is certainly not part of a relocated address, so only that byte must match.
  if (!isModule) return MOVED.test(text) && differing[0] !== 0;
  const starts = relocations.map((relocation) => Number(relocation.address - address));
  return differing.every((index) => starts.some((start) => start <= index && index < start + 4));
}

/** The instructions that a `Code:` line shows, from the start of the function in which its first byte lies. */
async function instructionsAround(
  binary: Binary,
  symbol: ElfSymbol,
  counter: bigint,
  { bytes, at }: Code,
): Promise<Instruction[]> {
  const first = counter - BigInt(at);
  const end = first + BigInt(bytes.length + LONGEST_INSTRUCTION);
  const near = binary.symbols.between(symbol.section, first > LONGEST_NEIGHBOUR ? first - LONGEST_NEIGHBOUR : 0n, end);
  // The padding between functions is patched at run time too, so it is not compared.
  const functions = [...near, symbol].filter(
    ({ name, address, size, isFunction }) =>
      isFunction && address + BigInt(size) > first && !/^__(?:cfi|pfx)_/.test(name),
  );
  const start = functions.find(({ address }) => address < symbol.address)?.address ?? symbol.address;
  const instructions = await disassemble(binary, symbol.section, start, end);
  const isInside = ({ address }: Instruction): boolean =>
    address === counter ||
    functions.some((each) => each.address <= address && address < each.address + BigInt(each.size));
  return instructions.filter(isInside);
}

/** Whether the binary has the report's `Code:` bytes at an offset in a symbol. Undefined if its code is unreadable. */
export async function hasCode(
  binary: Binary,
  symbol: ElfSymbol,
  offset: number,
  code: Code,
): Promise<boolean | undefined> {
  const counter = symbol.address + BigInt(offset);
  const instructions = await instructionsAround(binary, symbol, counter, code);
  if (instructions.length === 0) return undefined;
  const holdsCounter = ({ address, bytes, text }: Instruction): boolean =>
    address === counter || (REWRITTEN.test(text) && address < counter && counter < address + BigInt(bytes.length));
  const isShown = (instruction: Instruction): boolean => {
    const start = code.at + Number(instruction.address - counter);
    const end = start + instruction.bytes.length;
    return (
      start < 0 || end > code.bytes.length || agrees(instruction, code.bytes.subarray(start, end), binary.isModule)
    );
  };
  return instructions.some(holdsCounter) && instructions.every(isShown);
}

/** The instruction that a `Code:` line marks. It needs no binary. */
export async function markedInstruction(
  run: RunTool,
  architecture: Crash["architecture"] | "i386",
  { bytes, at }: Code,
): Promise<string | undefined> {
  const disassembler = DISASSEMBLERS[architecture ?? ""];
  if (!disassembler) return undefined;
  const script = `file=$(mktemp) && printf "$0" >"$file" && ${disassembler} -D -b binary --insn-width=16 "$file"; rm -f "$file"`;
  const { output } = await run(["sh", "-c", script, asOctal(bytes.subarray(at, at + LONGEST_INSTRUCTION))]);
  // The bytes are disassembled at address 0, so objdump's comment on the target address is wrong and is dropped.
  const text = readInstructions(output)[0]?.text.replace(/ #.*/, "");
  return text && !/^\.|^rex\S*$|\(bad\)/.test(text) ? text : undefined;
}
