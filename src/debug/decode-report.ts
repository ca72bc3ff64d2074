import type { Crash } from "../contract/crash.js";
import { createScratchFolder } from "../data/scratch-folder.js";
import { type ParseOptions, requireReading } from "../parse/report/parse-report.js";
import { type DecodeOptions, Decoder } from "./decode.js";
import { findAmong, nameOf, unpackInto } from "./find-binaries.js";
import { onHost } from "./tools.js";

/** A frame with only an offset in a file, as a sanitizer with no symbolizer or glibc's `backtrace_symbols` prints it. */
const NAMELESS =
  /(?<=#\d+ 0x[0-9a-f]+) +\((\S+)\+0x([0-9a-f]+)\)(?: \(BuildId: (\w+)\))?|(?<!\S)(\S{1,4096})\(\+0x([0-9a-f]+)\)(?= ?\[0x)/g;

/** The report, with the function's name in each frame of a program that had only an offset. */
async function nameFrames(report: string, decoder: Decoder): Promise<string> {
  const names = new Map<string, string>();
  for (const [whole, ofSanitizer, offset, buildId, ofGlibc, returnsTo] of report.includes("+0x")
    ? report.matchAll(NAMELESS)
    : []) {
    const path = ofSanitizer ?? ofGlibc ?? "";
    const address = BigInt(`0x${offset ?? returnsTo}`);
    const binary = await decoder.program(nameOf(path), buildId);
    // glibc prints return addresses. Subtract 1, as a noreturn call may be the last instruction of its function.
    const symbol = binary?.symbols.functionAt(ofGlibc ? address - 1n : address);
    const named = symbol && `${symbol.name}+0x${(address - symbol.address).toString(16)}`;
    if (named) names.set(whole, ofGlibc ? `${path}(${named})` : ` ${named} ${whole.trimStart()}`);
  }
  return names.size > 0 ? report.replace(NAMELESS, (whole) => names.get(whole) ?? whole) : report;
}

/** Parses a report and gives `work` a decoder for its crashes, which uses the `debug` paths and debug packages. */
export async function withDecodedReport<Result>(
  report: string,
  { debug, signal, ...parsing }: ParseOptions & { debug: string[]; signal: AbortSignal | undefined },
  work: (
    reading: ReturnType<typeof requireReading>,
    decode: (crash: Crash, options?: DecodeOptions) => Promise<Crash>,
    notes: Set<string>,
  ) => Promise<Result>,
): Promise<Result> {
  const first = requireReading(report, parsing);
  let scratch: ReturnType<typeof createScratchFolder> | undefined;
  function scratchFolder(): Promise<string> {
    scratch ??= createScratchFolder("decode");
    return scratch.then(({ path }) => path);
  }
  try {
    const run = onHost(signal);
    const decoder = new Decoder(run, findAmong(debug), undefined, unpackInto(scratchFolder, run));
    const named = first.crashes.some(({ source }) => source === "program") ? await nameFrames(report, decoder) : report;
    const lines = named.split("\n");
    return await work(
      named === report ? first : requireReading(named, parsing),
      (crash, options) => decoder.decode(crash, lines, options),
      decoder.notes,
    );
  } finally {
    await (await scratch)?.remove();
  }
}
