import type { Frame } from "../contract/crash.js";
import type { Dump } from "../parse/report/dump.js";
import type { Binary, BinarySymbol, Instruction } from "./binary.js";

/** A kernel rewrites these while it boots, or when it loads a module. */
const REWRITTEN =
  /^(?:cs |ds )*(?:call|jmp|nop|ret|int3|lock|xchg %ax,%ax|data16|endbr|movabs|bl?\b|adrp|mrs|mov x9, x30)|0xffffffff[89a-f]|-0x7\w{7}\b|%rip|%gs/;
const CALL = /^(?:\w+ )?(?:call|blr?\b)/;
/** A trace may hold frames of code that is in no file, such as BPF's. */
const MOST_ABSENT = 0.3;

export interface Sighting {
  frame: Frame;
  /** It holds the address of the instruction that was running. Any other frame holds one that a call returns to. */
  isRunning: boolean;
}

export interface Fit {
  /** Why this is not the build that crashed, as a clause. */
  objection?: string | undefined;
  symbols: Map<Frame, BinarySymbol>;
}

/** Undefined if the report and the binary have no bytes to compare. */
function codeAgrees(
  { bytes, at }: NonNullable<Dump["code"]>,
  instructions: Instruction[],
  counter: bigint,
): boolean | undefined {
  if (instructions.length === 0) return undefined;
  const agrees = ({ address, bytes: built, text, relocation }: Instruction): boolean => {
    const start = at + Number(address - counter);
    const isOutside = start < 0 || start + built.length > bytes.length;
    return (
      isOutside ||
      relocation !== undefined ||
      REWRITTEN.test(text) ||
      built.equals(bytes.subarray(start, start + built.length))
    );
  };
  return instructions.some(({ address }) => address === counter) && instructions.every(agrees);
}

const hasPrintedSize = ({ size, distance }: BinarySymbol, printed: number | undefined): boolean =>
  printed === undefined || printed === size || printed === distance;

/**
 * Binds frames to the symbols of a binary, unless that is another build. A build id settles it. Without one, the
 * `Code:` bytes must agree, and so must the kernel's sizes. A module's printed size runs up to whatever the loader put
 * next, so there each return address must follow a call instead.
 */
export async function fitBuild(
  binary: Binary,
  sightings: Sighting[],
  code: Dump["code"],
  buildId: string | undefined,
): Promise<Fit> {
  const symbols = new Map<Frame, BinarySymbol>();
  const wrong = (objection: string): Fit => ({ objection, symbols: new Map() });
  const isProven = buildId !== undefined && binary.buildId !== undefined;
  if (isProven && buildId !== binary.buildId)
    return wrong(`its build id is ${binary.buildId}, and the report's is ${buildId}`);

  let absent = 0;
  for (const { frame, isRunning } of sightings) {
    const { offset = 0, size } = frame;
    const namesakes = binary.named(frame.symbol ?? frame.function);
    const alike = namesakes.filter((each) => hasPrintedSize(each, size));
    const [symbol, other] = alike.length === 0 && (binary.isModule || isProven) ? namesakes : alike;
    if (namesakes.length === 0) absent++;
    else if (!symbol) return wrong(`${frame.function} has another size in it`);
    if (!symbol || (other && other.address !== symbol.address)) continue;
    symbols.set(frame, symbol);
    if (isProven || !(binary.isModule || (isRunning && code))) continue;

    const instructions = await binary.disassemble(symbol);
    const address = symbol.address + BigInt(offset);
    const before = instructions.find((each) => each.address + BigInt(each.bytes.length) === address);
    // An interrupted function has no call before its address.
    const followsCall = before && (CALL.test(before.text) || (hasPrintedSize(symbol, size) && size !== undefined));
    const agrees = isRunning
      ? code && codeAgrees(code, instructions, address)
      : instructions.length > 0
        ? Boolean(followsCall)
        : undefined;
    if (agrees === false)
      return wrong(
        isRunning
          ? "its code differs from the report's Code: line"
          : `${frame.function} makes no call at the report's offset`,
      );
    if (agrees === undefined && !hasPrintedSize(symbol, size)) return wrong(`${frame.function} has another size in it`);
  }
  if (!isProven && absent > sightings.length * MOST_ABSENT)
    return wrong(`it lacks ${absent} of the report's ${sightings.length} functions`);
  return { symbols };
}
