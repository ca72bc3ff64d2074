import type { Measure, Ranks } from "../../contract/operations/eval-triage.js";

/** The ground truth: the files and functions that a fix changed, and the commits that it blamed. */
export interface Truth {
  files: string[];
  functions: string[];
  culprits: string[];
}

export interface CaseRanks {
  triage: Ranks;
  baseline: Ranks;
  /** Whether the fix itself comes first in `laterFixes`, with its quoted trace and with that trace ignored. */
  fixFirst?: { quoted: boolean; unquoted: boolean };
}

const MEASURES: [name: string, key: keyof Ranks, top: number][] = [
  ["Fixed file first", "file", 1],
  ["Fixed function first", "function", 1],
  ["Fixed function in the top 10", "function", 10],
  ["Introducing commit first", "commit", 1],
  ["Introducing commit in the top 10", "commit", 10],
];

export function ranksOf(answer: { files: string[]; functions: string[]; commits: string[] }, truth: Truth): Ranks {
  const place = (ranked: string[], right: string[]): number | null =>
    ranked.findIndex((item) => right.includes(item)) + 1 || null;
  return {
    file: place(answer.files, truth.files),
    function: place(answer.functions, truth.functions),
    ...(truth.culprits.length > 0 && { commit: place(answer.commits, truth.culprits) }),
  };
}

const percent = (hits: boolean[]): number => Math.round((1000 * hits.filter(Boolean).length) / hits.length) / 10;

/** A measure with no case, such as the introducing commit where no fix names one, is left out. */
export function measure(outcomes: CaseRanks[]): Measure[] {
  const rankings = MEASURES.map(([name, key, top]): Measure => {
    const scored = outcomes.filter(({ triage }) => triage[key] !== undefined);
    const share = (method: "triage" | "baseline"): number =>
      percent(scored.map((outcome) => (outcome[method][key] ?? top + 1) <= top));
    return { name, cases: scored.length, triage: share("triage"), baseline: share("baseline") };
  });
  const fixes = outcomes.flatMap(({ fixFirst }) => fixFirst ?? []);
  const heading = (name: string, key: "quoted" | "unquoted"): Measure => {
    return { name, cases: fixes.length, triage: percent(fixes.map((fix) => fix[key])), baseline: null };
  };
  const all = [
    ...rankings,
    heading("The fix heads laterFixes", "quoted"),
    heading("The same, with its quoted trace ignored", "unquoted"),
  ];
  return all.filter(({ cases }) => cases > 0);
}
