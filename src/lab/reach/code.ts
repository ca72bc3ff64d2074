import type { Frame } from "../../contract/crash.js";
import type { Binary, Breakpoint } from "../harness.js";
import type { Binutils, CodeSymbol, Instruction, SourcePlace } from "./binutils.js";
import { INSTRUMENTATION } from "./detectors.js";

export interface CompiledFunction {
  symbol: CodeSymbol;
  instructions: Instruction[];
}

/** The machine code of some functions in one build. */
export type Code = CompiledFunction[];

const RETURN = /^(?:repz )?retq?\b/;
/** A name with more definitions than this, such as every driver's `probe`, is skipped as too costly to disassemble. */
export const MOST_NAMESAKES = 8;

export async function readCode(binutils: Binutils, binaries: Binary[], names: string[]): Promise<Code> {
  const found = (await Promise.all(binaries.map((binary) => binutils.symbols(binary, names)))).flat();
  const symbols = names
    .map((name) => found.filter((symbol) => symbol.function === name && symbol.size > 0))
    .flatMap((namesakes) => (namesakes.length > MOST_NAMESAKES ? [] : namesakes));
  return Promise.all(symbols.map(async (symbol) => ({ symbol, instructions: await binutils.disassemble(symbol) })));
}

export const entryKey = (name: string): string => `enter ${name}`;
export const lineKey = (place: SourcePlace): string => `line ${place.function} ${place.file}:${place.line}`;

function breakpointAt(
  { binary, section }: CodeSymbol,
  address: bigint,
  key: string,
  kind: "once" | "return" = "once",
): Breakpoint {
  return { key, kind, binary, section, address };
}

/** A breakpoint on the first instruction of each consecutive run that passes the test. */
function startsOf(code: Code, key: string, test: (instruction: Instruction) => boolean): Breakpoint[] {
  return code.flatMap(({ symbol, instructions }) =>
    instructions
      .filter((instruction, index) => {
        const previous = instructions[index - 1];
        return test(instruction) && !(previous && test(previous));
      })
      .map(({ address }) => breakpointAt(symbol, address, key)),
  );
}

/** Where a function starts, as itself or inlined into another. */
export function entriesOf(code: Code, name: string): Breakpoint[] {
  const own = code.filter(({ symbol }) => symbol.function === name && !symbol.name.includes(".cold"));
  const others = code.filter(({ symbol }) => symbol.function !== name);
  return [
    ...own.map(({ symbol }) => breakpointAt(symbol, symbol.address, entryKey(name))),
    ...startsOf(others, entryKey(name), ({ places }) => places.some((place) => place.function === name)),
  ];
}

export function returnsOf(code: Code, name: string): Breakpoint[] {
  return code
    .filter(({ symbol }) => symbol.function === name)
    .flatMap(({ symbol, instructions }) =>
      instructions.filter(isReturn).map(({ address }) => breakpointAt(symbol, address, name, "return")),
    );
}

const isReturn = ({ text, callee }: Instruction): boolean => RETURN.test(text) || callee === "__x86_return_thunk";

/** Whether a function always ends in an abort or panic, like `die`. It then runs only after a failure. */
export function neverReturns(code: Code, name: string): boolean {
  const own = code.filter(({ symbol }) => symbol.function === name).flatMap(({ instructions }) => instructions);
  const leaves = (instruction: Instruction): boolean =>
    isReturn(instruction) || (instruction.callee !== undefined && /^(?:jmp|b\s)/.test(instruction.text));
  const ends = ({ callee = "" }: Instruction): boolean => /abort|panic|assert|raise/.test(callee);
  return own.some(ends) && !own.some(leaves);
}

const isWork = (instruction: Instruction): boolean =>
  instruction.callee !== undefined && !isReturn(instruction) && !INSTRUMENTATION.test(instruction.callee);

/** The lines of a function that call another, apart from the calls that a sanitizer adds. */
export function callingLines(code: Code, name: string): SourcePlace[] {
  const places = code
    .flatMap(({ instructions }) => instructions.filter(isWork))
    .flatMap((instruction) => instruction.places.filter((place) => place.function === name));
  return [...new Map(places.map((place) => [lineKey(place), place])).values()];
}

export const isOnLine = ({ places }: Instruction, line: SourcePlace): boolean =>
  places.some((place) => place.line === line.line && place.function === line.function && place.file === line.file);

export const callsOn = (code: Code, line: SourcePlace, key: string): Breakpoint[] =>
  startsOf(code, key, (instruction) => isWork(instruction) && isOnLine(instruction, line));

export const anythingOn = (code: Code, line: SourcePlace, key: string): Breakpoint[] =>
  startsOf(code, key, (instruction) => isOnLine(instruction, line));

/** Where a frame that this build printed lies in the source, innermost first. */
export function placesOfFrame(code: Code, frame: Frame): SourcePlace[] {
  const { function: name, offset, size, line } = frame;
  if (line !== undefined) {
    const places = code.flatMap(({ instructions }) => instructions).flatMap((instruction) => instruction.places);
    return places.filter((place) => place.function === name && place.line === line).slice(0, 1);
  }
  const compiled = code.filter(({ symbol }) => symbol.name === (frame.symbol ?? name));
  const { symbol, instructions = [] } = compiled.find((found) => found.symbol.size === size) ?? compiled[0] ?? {};
  if (!symbol || offset === undefined) return [];
  const address = symbol.address + BigInt(offset);
  const before = instructions.findLast((instruction) => instruction.address < address);
  // Below the top of a stack, a frame has a return address, so use the call before it.
  const running = before?.callee === undefined ? instructions.find((next) => next.address === address) : before;
  return running?.places ?? [];
}
