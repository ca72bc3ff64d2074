import type { Crash } from "../contract/crash.js";
import type { Handler } from "../evidence/context.js";
import { requireReading } from "../parse/report/parse-report.js";

const MOST_LISTED = 20;

export const parse: Handler<"parse"> = async ({ report }) => {
  const { crashes, notes } = requireReading(report);
  const note = (words: string, test: (crash: Crash) => boolean): void => {
    const numbers = crashes.flatMap((crash, index) => (test(crash) ? index + 1 : []));
    if (numbers.length > 0) notes.push(`${words} crash ${numbers.slice(0, MOST_LISTED).join(", ")}.`);
  };
  note("No stack was found for", ({ stacks }) => stacks.length === 0);
  note(
    "None of the program's own frames has a name in",
    ({ stacks, frames }) => stacks.length > 0 && frames.length === 0,
  );
  return { crashes, notes };
};
