// What each of triage's rankers learns from, and with which settings.
import type { Ranker } from "../../src/evidence/ranker.js";
import { chanceFeatures } from "../../src/triage/chances.js";
import { type Lesson, shortlisted } from "../../src/triage/fitting/lessons.js";
import { trainLinear } from "../../src/triage/fitting/linear.js";
import { trainNetwork } from "../../src/triage/fitting/network.js";
import { NO_FIX } from "../../src/triage/later-fixes.js";
import { withoutQuotes } from "../../src/triage/suspect-fixes.js";
import type { CommitRow, FixRow, FunctionRow } from "./candidates.js";
import type { Case } from "./cases.js";

/** How many of a case's functions the network learns from: the likeliest by a linear ranker. */
const SHORTLIST = 100;
/** How much the right file counts beside the right function. */
const FILE_WEIGHT = 0.5;
/** How many of the shortlist are its obvious suspects. */
const OBVIOUS = 5;
const TOLERANCE = 0.3;

export function functionLessons(item: Case, rows: FunctionRow[]): Lesson[] {
  const inFile = rows.map(({ routine }) => item.files.includes(routine.path));
  const fixed = rows.map(({ routine }, index) => inFile[index] === true && item.functions.includes(routine.name));
  const targets = [
    { weight: 1, right: fixed, tolerance: TOLERANCE },
    { weight: FILE_WEIGHT, right: inFile, tolerance: TOLERANCE },
  ];
  return inFile.includes(true) ? [{ candidates: rows.map(({ features }) => features), targets }] : [];
}

/** Where no obvious suspect is right, the order of the rest is a target of its own: it fills the top 10. */
function withRunnersUp({ candidates, targets }: Lesson): Lesson {
  const right = targets[0]?.right ?? [];
  if (right.slice(0, OBVIOUS).includes(true)) return { candidates, targets };
  const among = right.map((_, place) => place >= OBVIOUS);
  return { candidates, targets: [...targets, { weight: 1, right, among, tolerance: TOLERANCE }] };
}

export function learnFunctions(lessons: Lesson[]): Ranker {
  const rough = trainLinear(lessons, { epochs: 4, decay: 0.02 });
  return trainNetwork(
    lessons.map((lesson) => withRunnersUp(shortlisted(rough, lesson, SHORTLIST))),
    { hidden: 48, epochs: 40, dropout: 0.65, decay: 0.07, hiddenDecay: 0.0025, seed: 7 },
  );
}

export function commitLessons(item: Case, rows: CommitRow[]): Lesson[] {
  const likely = rows.filter(({ unlikely }) => !unlikely);
  const right = likely.map(({ sha }) => item.culprits.includes(sha));
  return right.includes(true)
    ? [{ candidates: likely.map(({ features }) => features), targets: [{ weight: 1, right }] }]
    : [];
}

export const learnCommits = (lessons: Lesson[]): Ranker => trainLinear(lessons, { epochs: 60, decay: 0.01 });

/** Each case is three crashes: one whose fix quotes it, one whose fix quotes no trace, and one that has no fix. */
export const FIX_SITUATIONS = {
  quoted: (rows: FixRow[]) => rows,
  unquoted: (rows: FixRow[]) => rows.flatMap((row) => (row.isFix ? withoutQuotes(row) : row)),
  unfixed: (rows: FixRow[]) => rows.filter(({ isFix }) => !isFix),
};

export function fixLessons(rows: FixRow[]): Lesson[] {
  return Object.values(FIX_SITUATIONS).flatMap((situation) => {
    const rivals = situation(rows.filter(({ isNewer }) => !isNewer));
    const right = rivals.map(({ isFix }) => isFix);
    const candidates = [...rivals.map(({ features }) => features), NO_FIX];
    return rivals.length > 0 ? { candidates, targets: [{ weight: 1, right: [...right, !right.includes(true)] }] } : [];
  });
}

export const learnFixes = (lessons: Lesson[]): Ranker => trainLinear(lessons, { epochs: 40, decay: 0.002 });

/** A row of a ranking that was made without its repository. */
export interface Guess {
  share: number;
  firstScore: number;
  isRight: boolean;
}

/** A logistic regression is a softmax between the row and a rival with no features. */
export function learnChances(guesses: Guess[]): Ranker {
  const lessons = guesses.map(({ share, firstScore, isRight }) => ({
    candidates: [chanceFeatures(share, firstScore), {}],
    targets: [{ weight: 1, right: [isRight, !isRight] }],
  }));
  return trainLinear(lessons, { epochs: 30, decay: 0 });
}
