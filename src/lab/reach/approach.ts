import type { Crash } from "../../contract/crash.js";
import type { Approach } from "../../contract/experiments.js";
import { withResults } from "../debugger/void-functions.js";
import { type Breakpoint, CRASH_KEY, type ReproducerRun } from "../harness.js";
import { describeResult } from "../review/doubts.js";
import { isSameCrash } from "../same-crash.js";
import type { Session } from "../session.js";
import { anythingOn, entryKey, lineKey, MOST_NAMESAKES, readCode, returnsOf } from "./code.js";
import { differsByInlining } from "./inlining.js";
import { namesOf, stacksOf } from "./trail.js";

const [MOST_LINES, MOST_RESULTS] = [150, 5];

/** Compares a run with the reported crash. */
export interface Comparison {
  breakpoints: Breakpoint[];
  /** Says how near the run came to the crash. `again` repeats it with other breakpoints, to see where it diverged. */
  approach(run: ReproducerRun, again?: (breakpoints: Breakpoint[]) => Promise<ReproducerRun>): Promise<Approach>;
}

/** Formats the lines that ran as ranges, such as "10-14, 20". Only a line that has code can split a range. */
function ranges(all: number[], ran: number[]): string {
  const starts = ran.filter((line) => !ran.includes(all[all.indexOf(line) - 1] ?? 0));
  const ends = ran.filter((line) => !ran.includes(all[all.indexOf(line) + 1] ?? 0));
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(", ");
}

async function describeTurns(
  session: Session,
  names: string[],
  again: (breakpoints: Breakpoint[]) => Promise<ReproducerRun>,
): Promise<string[]> {
  const code = await readCode(session.binutils, await session.harness.binariesWith(names), names);
  const linesOf = new Map(
    names.map((name) => {
      const instructions = code.filter(({ symbol }) => symbol.function === name).flatMap((own) => own.instructions);
      const places = instructions.flatMap((instruction) => instruction.places.slice(-1));
      const distinct = [...new Map(places.map((place) => [lineKey(place), place])).values()];
      return [name, distinct.sort((a, b) => a.line - b.line).slice(0, MOST_LINES)];
    }),
  );
  const onLines = [...linesOf.values()].flat().flatMap((place) => anythingOn(code, place, lineKey(place)));
  const { hits = [] } = await again([...onLines, ...names.flatMap((name) => returnsOf(code, name))]);
  const returns = await withResults(
    session,
    hits.filter(({ key }) => names.includes(key)),
  );
  return [...linesOf].flatMap(([name, places]) => {
    const ran = places.filter((place) => hits.some(({ key }) => key === lineKey(place)));
    const results = [...new Set(returns.filter(({ key }) => key === name).map(describeResult))].slice(0, MOST_RESULTS);
    const [all = [], reached = []] = [places, ran].map((listed) => listed.map(({ line }) => line));
    const facts = [
      ran.length > 0 && `ran lines ${ranges(all, reached)} of ${ran[0]?.file}`,
      results.length > 0 && `returned (as an int) ${results.join(", ")}`,
    ].filter(Boolean);
    return facts.length > 0 ? [`${name} ${facts.join(", and ")}.`] : [];
  });
}

/**
 * Plans breakpoints on the report's functions. For speed it reads only the symbol table, so a function that this build
 * has inlined everywhere is not watched.
 */
export async function compareWithReport(session: Session, reported: Crash): Promise<Comparison> {
  const { harness, binutils } = session;
  const stacks = stacksOf(reported).map(namesOf);
  const names = [...new Set(stacks.flat())];
  const binaries = await harness.binariesWith(names);
  const symbols = (await Promise.all(binaries.map((binary) => binutils.symbols(binary, names)))).flat();
  const breakpoints = names.flatMap((name): Breakpoint[] => {
    const own = symbols.filter((symbol) => symbol.function === name && symbol.size > 0);
    return own.length > MOST_NAMESAKES ? [] : own.map((symbol) => ({ ...symbol, key: entryKey(name), kind: "once" }));
  });
  const watched = names.filter((name) => breakpoints.some(({ key }) => key === entryKey(name)));

  async function approach(
    run: ReproducerRun,
    again?: (breakpoints: Breakpoint[]) => Promise<ReproducerRun>,
  ): Promise<Approach> {
    const wasHit = (wanted: string): boolean => run.hits?.some(({ key }) => key === wanted) ?? false;
    const reached = watched.filter((name) => wasHit(entryKey(name)));
    const notReached = run.hits ? watched.filter((name) => !reached.includes(name)) : [];
    const matches = await Promise.all(
      run.crashes.map(
        async (seen) => isSameCrash(reported, seen) || differsByInlining(binutils, binaries, reported, seen),
      ),
    );
    const seen = run.crashes[matches.indexOf(true)];
    // A test could print a fake report, so the breakpoints must confirm that the code ran and then crashed.
    const wasWitnessed =
      !run.hits || seen?.kind === "memory-leak" || (wasHit(CRASH_KEY) && !notReached.includes(seen?.function ?? ""));
    const sameBug = seen !== undefined && wasWitnessed;

    const deepest = [...new Set(stacks.flatMap((stack) => stack.find((name) => reached.includes(name)) ?? []))];
    const isTurnedAway = again && run.outcome === "clean" && deepest.length > 0;
    const unobserved = names.filter((name) => !reached.includes(name) && !notReached.includes(name));
    const sentences = sameBug
      ? ["It is the reported bug."]
      : [
          seen ? "The report was only printed: the code did not crash." : "The reported bug did not fire.",
          reached.length > 0 && `Of the report's functions it reached ${reached.join(", ")}.`,
          notReached.length > 0 && `It did not reach ${notReached.join(", ")}.`,
          unobserved.length > 0 && `Could not be observed: ${unobserved.join(", ")}.`,
          ...(isTurnedAway ? await describeTurns(session, deepest, again) : []),
        ];
    return { sameBug, summary: sentences.filter(Boolean).join(" "), reached, notReached };
  }
  return { breakpoints, approach };
}
