import { type Features, logarithmic } from "../evidence/ranker.js";
import { type Functions, noteBlame, noteTouches } from "./features/authorship.js";
import { noteExtent, noteMessage, noteRemedies } from "./features/commit-traits.js";
import { noteEdits } from "./features/edits.js";
import type { CommitFeature } from "./features/names.js";
import type { Seed } from "./features/stacks.js";
import type { Outlines } from "./outlines.js";
import { freshness, type Past } from "./past.js";
import { type FeatureSet, SuspectTable } from "./suspect-table.js";

export interface CommitSuspect {
  id: number;
  featureSet: FeatureSet<CommitFeature>;
  features: Features<CommitFeature>;
  /** Why it goes last whatever its score, as for a change to comments alone. */
  unlikely: string | undefined;
}

const MOST_COMMITS = 100;
const LATEST = 20;

/** Sums of shares span orders of magnitude, and a linear ranker needs them spread evenly. */
function rescale({ features }: FeatureSet<CommitFeature>): void {
  const { touched = 0, lines = 0, claim = 0 } = features;
  features.touchedScale = logarithmic(touched + lines);
  features.claimScale = logarithmic(claim);
  features.linesScale = logarithmic(lines);
  for (const name of ["touchedLast", "lines", "created", "claim", "evenClaim", "touchedFirst"] as const)
    features[name] = Math.sqrt(features[name] ?? 0);
  for (const name of ["touchedFrames", "createdFrames", "lineCount"] as const)
    features[name] = Math.log1p(features[name] ?? 0);
}

/** The commits that may have introduced the bug, given how likely each function is. */
export function surveyCommits(outlines: Outlines, past: Past, seeds: Seed[], functions: Functions): CommitSuspect[] {
  if (functions.length === 0) return [];
  const candidates = new SuspectTable<number, CommitFeature>();
  const touched = noteTouches(past, functions, candidates);
  noteBlame(outlines, past, seeds, functions, candidates);

  const promise = (id: number): number => {
    const { touched: share = 0, lines = 0 } = candidates.of(id).features;
    return (share + 2 * lines) * (0.2 + freshness(past.daysAgo(id), 200));
  };
  const promising = [...candidates.keys()].sort(
    (one, other) => promise(other) - promise(one) || past.history.newerFirst(one, other),
  );
  const ids = [...new Set([...promising.slice(0, MOST_COMMITS), ...past.latest(LATEST)])];

  // A change to a struct, a macro or a table is in no function, and counts through its file.
  const fileShares = new Map<string, number>();
  for (const { routine, share } of functions) fileShares.set(routine.path, (fileShares.get(routine.path) ?? 0) + share);
  const changed = [...fileShares].map(([path, share]) => ({ path, share, commits: new Set(past.file(path).commits) }));
  return ids.map((id) => {
    const featureSet = candidates.of(id);
    const files = changed.filter(({ commits }) => commits.has(id));
    for (const { share } of files) featureSet.add("touchedFiles", share);
    if (files[0] && !touched.has(id)) featureSet.explain(["touchedFiles"], 1, `changed ${files[0].path}`);
    noteMessage(past, seeds, id, featureSet);
    noteRemedies(past, id, featureSet);
    noteExtent(past, id, featureSet);
    const unlikely = noteEdits(outlines, past, seeds, id, featureSet, touched.get(id) ?? []);
    rescale(featureSet);
    return { id, featureSet, features: featureSet.features, unlikely };
  });
}
