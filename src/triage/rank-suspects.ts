import type { Crash } from "../contract/crash.js";
import type { Bitmap } from "../data/index/bitmap.js";
import { type Features, type Ranked, type Ranker, rank } from "../evidence/ranker.js";
import type { Snapshot } from "../evidence/snapshot.js";
import { Outlines } from "./outlines.js";
import { Past } from "./past.js";
import { type CommitSuspect, surveyCommits } from "./suspect-commits.js";
import { type FunctionSuspect, type Survey, surveyFunctions } from "./suspect-functions.js";
import { COMMIT_RANKER, FUNCTION_RANKER } from "./weights.js";

export interface FileSuspect {
  path: string;
  share: number;
  /** Best first. */
  functions: Ranked<FunctionSuspect>[];
}

export interface Suspects {
  outlines: Outlines;
  /** undefined if the revision's history is not indexed. */
  past: Past | undefined;
  survey: Survey;
  functions: Ranked<FunctionSuspect>[];
  files: FileSuspect[];
  commits: Ranked<CommitSuspect>[];
}

export interface RankingOptions {
  /** The report's crashes that follow from this one. */
  others?: Crash[];
  /** The commits of a revision that is free of the bug. */
  good?: Bitmap | undefined;
  /** Replaces the shipped function ranker, during training. */
  functionRanker?: Ranker;
}

export function rankFiles<Suspect extends { routine: { path: string }; share: number }>(
  functions: Suspect[],
): { path: string; share: number; functions: Suspect[] }[] {
  const files = new Map<string, { path: string; share: number; functions: Suspect[] }>();
  for (const suspect of functions) {
    const { path } = suspect.routine;
    const file = files.get(path) ?? { path, share: 0, functions: [] };
    file.share += suspect.share;
    file.functions.push(suspect);
    files.set(path, file);
  }
  return [...files.values()].sort((one, other) => other.share - one.share);
}

/** A function's variants under `#if` are one suspect, shown as the likeliest of them. */
export function rankFunctions<Suspect extends { routine: { name: string; path: string }; features: Features }>(
  ranker: Ranker,
  functions: Suspect[],
): Ranked<Suspect>[] {
  const distinct = new Map<string, Ranked<Suspect>>();
  for (const suspect of rank(ranker, functions)) {
    const key = `${suspect.routine.path} ${suspect.routine.name}`;
    const likelier = distinct.get(key);
    if (likelier) likelier.share += suspect.share;
    else distinct.set(key, suspect);
  }
  return [...distinct.values()].sort((one, other) => other.share - one.share);
}

export function rankCommits<Suspect extends Pick<CommitSuspect, "features" | "unlikely">>(
  ranker: Ranker,
  commits: Suspect[],
): Ranked<Suspect>[] {
  const likely = rank(
    ranker,
    commits.filter(({ unlikely }) => !unlikely),
  );
  const rest = rank(
    ranker,
    commits.filter(({ unlikely }) => unlikely),
  );
  return [...likely, ...rest.map((commit) => ({ ...commit, share: 0 }))];
}

/** The three rankings. They read only the revision's code and its ancestors. */
export function rankSuspects(
  snapshot: Snapshot,
  crash: Crash,
  { others = [], good, functionRanker = FUNCTION_RANKER }: RankingOptions = {},
): Suspects {
  const outlines = new Outlines(snapshot.code);
  const past = snapshot.hasHistory ? new Past(snapshot.history, outlines, good) : undefined;
  const survey = surveyFunctions(outlines, past, crash, others);
  const functions = rankFunctions(functionRanker, survey.suspects);
  const commits = past ? rankCommits(COMMIT_RANKER, surveyCommits(outlines, past, survey.seeds, functions)) : [];
  return { outlines, past, survey, functions, files: rankFiles(functions), commits };
}
