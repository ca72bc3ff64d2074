import type { Crash } from "../../contract/crash.js";
import { client } from "../api.js";

const MOST_TITLES = 50;
/** As many lines as the parser reads on each side of a crash. */
const MARGIN = 40;
/** The boot banner is kept, since a crash that names no kernel release takes it from there. */
const BANNER = /Linux version \d/;

interface Excerpt {
  text: string;
  /** The chosen crash's number in the excerpt. */
  number: number;
  /** How many crashes were cut: repeats of a title that was kept, and crashes with other titles. */
  leftOut: { repeats: number | undefined; others: number | undefined };
}

export const firstOfEachTitle = <Titled extends { title: string }>(crashes: Titled[]): Titled[] =>
  crashes.filter((crash, index) => crashes.findIndex(({ title }) => title === crash.title) === index);

/**
 * Cuts the log down to the kept crashes. A crash's `text` would not do: it lacks lines that the parser needs, such as
 * register dumps.
 */
function linesOf(log: string, kept: Crash[], dropped: Crash[]): string {
  const lines = log.split("\n");
  const isWanted = lines.map((line, index) => index < MARGIN || BANNER.test(line));
  const mark = (crashes: Crash[], margin: number, wanted: boolean): void => {
    for (const { firstLine, lastLine } of crashes)
      isWanted.fill(wanted, Math.max(0, firstLine - 1 - margin), lastLine + margin);
  };
  mark(kept, MARGIN, true);
  mark(dropped, 0, false);
  mark(kept, 0, true);
  return lines.filter((_, index) => isWanted[index]).join("\n");
}

const essenceOf = (crashes: Crash[]): string =>
  JSON.stringify(crashes.map(({ title, release, stacks }) => [title, release, stacks]));

/** Cuts a log down to the chosen crash and the first of each title; undefined if the excerpt parses differently. */
export async function excerptOf(log: string, crashes: Crash[], number: number): Promise<Excerpt | undefined> {
  const chosen = crashes[number - 1];
  const firsts = firstOfEachTitle(crashes).slice(0, MOST_TITLES);
  const kept = crashes.filter((crash) => firsts.includes(crash) || crash === chosen);
  const dropped = crashes.filter((crash) => !kept.includes(crash));
  const text = linesOf(log, kept, dropped);
  const again = await client.query("parse", { report: text }).catch(() => undefined);
  if (!chosen || essenceOf(again?.crashes ?? []) !== essenceOf(kept)) return undefined;
  const repeats = dropped.filter(({ title }) => kept.some((crash) => crash.title === title)).length;
  const leftOut = { repeats: repeats || undefined, others: dropped.length - repeats || undefined };
  return { text, number: kept.indexOf(chosen) + 1, leftOut };
}
