import type { Crash } from "../contract/crash.js";
import { followsFrom } from "../parse/report/follows.js";

const MOST_USED = 3;
const MOST_COMPARED = 20;

/** The later crashes of a report that count as evidence on its first. `notes` is told which do, and why. */
export function followersOf([first, ...later]: Crash[], report: string, notes: string[] = []): Crash[] {
  if (!first || later.length === 0) return [];
  const lines = report.split("\n");
  const used = later
    .slice(0, MOST_COMPARED)
    .map((crash, index) => ({ crash, number: index + 2, reason: followsFrom(first, crash, lines) }))
    .filter(({ reason }) => reason)
    .slice(0, MOST_USED);
  notes.push(...used.map(({ number, reason }) => `Crash ${number} counts as featureSet too: ${reason}.`));
  if (used.length === 0)
    notes.push("Nothing shows that the log's other crashes follow from this one, so they were not used.");
  return used.map(({ crash }) => crash);
}
