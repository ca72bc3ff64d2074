import type { Crash, Frame } from "../contract/crash.js";

/** How the report names a frame, with the build id that may follow a module's name. */
const PRINTED = /(?<![\w.$])([A-Za-z_][\w.$]*\+0x[0-9a-f]+)\/0x[0-9a-f]+(?: \[\w+(?: [0-9a-f]{40})?\])?/;

const placeOf = ({ path, line }: Frame): string => `${path}:${line}`;

/**
 * A kernel's report with a decoded crash's lines written into it, as syzbot prints them. An index on another machine
 * cannot read the binaries, but can rank by this.
 */
export function reportWithLines(report: string, { stacks, firstLine, lastLine }: Crash): string {
  const decoded = new Map<string, Frame[]>();
  let chain: Frame[] = [];
  for (const frame of stacks.flatMap(({ machinery, frames }) => [...machinery, ...frames])) {
    chain.push(frame);
    if (frame.inlined) continue;
    if (frame.line) decoded.set(`${frame.symbol ?? frame.function}+0x${frame.offset?.toString(16)}`, chain);
    chain = [];
  }
  function withLines(line: string): string[] {
    const printed = PRINTED.exec(line);
    const frames = decoded.get(printed?.[1] ?? "");
    if (!printed || !frames || /\? $|WARNING: |BUG: /.test(line.slice(0, printed.index))) return [line];
    const [before, after] = [line.slice(0, printed.index), line.slice(printed.index + printed[0].length)];
    // A frame that already has a file and line was decoded elsewhere, so it is left alone.
    if (/\w:\d/.test(after)) return [line];
    return frames.map((frame) =>
      frame.inlined
        ? `${before}${frame.function} ${placeOf(frame)} [inline]`
        : `${before}${printed[0]} ${placeOf(frame)}${after}`,
    );
  }
  const lines = report.split("\n");
  return lines
    .flatMap((line, index) => (index >= firstLine - 1 && index < lastLine ? withLines(line) : line))
    .join("\n");
}
