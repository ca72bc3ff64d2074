import type { Crash } from "../../contract/crash.js";
import { isEntry } from "./machinery.js";
import { sameBug } from "./same-bug.js";

/** Two crashes of one task within this many seconds are taken to be related. */
const SECONDS_APART = 10;
const TELLING_FRAMES = 3;

/** Seconds since the boot, or else since midnight, on one of the crash's first lines. */
function timeOf({ firstLine }: Crash, lines: string[]): number | undefined {
  const start = lines.slice(firstLine - 1, firstLine + 2).join("\n");
  const [, uptime] = /\[ *(\d+\.\d{3,6})\]/.exec(start) ?? [];
  const [, hours, minutes, seconds] = /(\d\d):(\d\d):(\d\d)/.exec(start) ?? [];
  return uptime ? Number(uptime) : hours ? Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds) : undefined;
}

const processOf = ({ text }: Crash): string | undefined => /(?:\bPID: |\bPid: |^==)(\d+)/m.exec(text)?.[1];

function tellingFunctions({ stacks }: Crash): string[] {
  const own = stacks.filter(({ role }) => role !== "other");
  return own.flatMap(({ frames }) =>
    frames.slice(0, TELLING_FRAMES).flatMap((frame) => (isEntry(frame) ? [] : frame.function)),
  );
}

/** Whether one task had both crashes within seconds, which makes the later one a consequence and not a separate bug. */
export function isAftermath(first: Crash, later: Crash, lines: string[]): boolean {
  const [start, end] = [first, later].map((crash) => timeOf(crash, lines));
  const isSoon = start === undefined || end === undefined || (end >= start && end - start <= SECONDS_APART);
  // PID 0 is excluded, since every CPU's idle task has it.
  return (
    isSoon && Number(processOf(first)) > 0 && processOf(first) === processOf(later) && first.release === later.release
  );
}

/** Why a later crash of a log is taken to follow from the first, as a clause; undefined if nothing shows that it does. */
export function followsFrom(first: Crash, later: Crash, lines: string[]): string | undefined {
  const shared = tellingFunctions(later).find((name) => tellingFunctions(first).includes(name));
  if (shared) return `both pass through ${shared}`;
  if (first.function && later.function && sameBug(first, later)) return "it looks like the same bug";
  return isAftermath(first, later, lines) ? "the same task had it next" : undefined;
}
