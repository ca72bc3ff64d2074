// Prints the held-out figures of a fit.
import { STRONG_CHANCE } from "../../src/contract/operations/crash.js";
import { renderMeasures } from "../../src/contract/operations/eval-triage.js";
import { type CaseRanks, measure } from "../../src/triage/evaluation/measures.js";
import { mean } from "../measure.js";
import type { Case } from "./cases.js";

export interface Claim {
  chance: number;
  isRight: boolean;
}

/** A list's rows for each case, best first. */
export type Claims = Map<Case, Claim[]>;

const BANDS = [0.1, 0.3, 0.5, 0.7, 0.9];
const percent = (values: (boolean | number)[]): string =>
  values.length > 0 ? (100 * mean(values.map(Number))).toFixed(1) : "-";

export function printRanks(outcomes: Map<Case, CaseRanks>, isCandidate: (item: Case) => boolean): void {
  const all = [...outcomes.keys()];
  const given = all.filter(({ list }) => list === "given");
  const print = (title: string, cases: Case[]): void => {
    console.log(`\n${title}\n${renderMeasures(measure(cases.flatMap((item) => outcomes.get(item) ?? [])))}`);
    console.log(`The fixed function is no candidate in ${percent(cases.map((item) => !isCandidate(item)))}%.`);
  };
  for (const name of new Set(given.map(({ repo }) => repo)))
    print(
      name,
      given.filter(({ repo }) => repo === name),
    );
  print("All the given cases", given);
  print(
    "The mined cases",
    all.filter(({ list }) => list === "mined"),
  );
}

export function printCalibration(lists: Record<string, Claims[]>): void {
  console.log("\nThe chance that was shown, and how often the row was right, in percent");
  const rows = Object.entries(lists).map(([name, claims]) => {
    const shown = claims.flatMap((each) => [...each.values()].flat());
    const cells = BANDS.map((least, at) => {
      const band = shown.filter(({ chance }) => chance >= least && chance < (BANDS[at + 1] ?? 2));
      const text = `${percent(band.map(({ chance }) => chance))}; ${percent(band.map(({ isRight }) => isRight))} (${band.length})`;
      return [`from ${least}`, text];
    });
    return [name, Object.fromEntries(cells)];
  });
  console.table(Object.fromEntries(rows));
}

export function printStrongCommits(commits: Claims): void {
  for (const list of ["given", "mined"]) {
    const own = [...commits].filter(([item]) => item.list === list);
    const strong = own.flatMap(([, claims]) => claims.filter(({ chance }) => chance >= STRONG_CHANCE));
    const right = percent(strong.map(({ isRight }) => isRight));
    console.log(
      `In ${own.length} ${list} cases with a cause, ${strong.length} commits are strong, and ${right}% of them right.`,
    );
  }
}

export function printFixes(situations: Record<string, Claims>): void {
  for (const list of ["given", "mined"]) {
    console.log(`\nLater fixes, in percent of the ${list} cases`);
    const rows = Object.entries(situations).map(([name, claims]) => {
      const firsts = [...claims].filter(([item]) => item.list === list).map(([, [first]]) => first);
      const wrongFrom = (least: number): string =>
        percent(firsts.map((first) => !!first && !first.isRight && first.chance >= least));
      const fixFirst = percent(firsts.map((first) => first?.isRight ?? false));
      return [name, { fixFirst, wrongFirst: wrongFrom(0), wrongFromHalf: wrongFrom(0.5), wrongFrom90: wrongFrom(0.9) }];
    });
    console.table(Object.fromEntries(rows));
  }
}
