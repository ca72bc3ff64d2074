import type { Handler } from "../evidence/context.js";
import { MOST_CRASHES, requireCrashes } from "../parse/report/parse-report.js";

export const parse: Handler<"parse"> = async ({ report }) => {
  const crashes = requireCrashes(report);
  const stackless = crashes.flatMap((crash, index) => (crash.stacks.length === 0 ? index + 1 : []));
  const notes = [
    crashes.length >= MOST_CRASHES ? `Reading stopped after ${MOST_CRASHES} crashes.` : [],
    stackless.length > 0 ? `No stack was found for crash ${stackless.slice(0, 20).join(", ")}.` : [],
  ];
  return { crashes, notes: notes.flat() };
};
