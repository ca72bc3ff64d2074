import type { Crash } from "../contract/crash.js";
import { CommitLinks } from "../evidence/causes/commit-links.js";
import type { RevisionHistory } from "../evidence/history/revision-history.js";
import type { Features } from "../evidence/ranker.js";
import { addLaterChanges, createDiffReader } from "./features/fix-changes.js";
import { createMessageReader } from "./features/fix-message.js";
import type { FixFeature } from "./features/names.js";
import { quotesCrash } from "./held-fixes.js";
import { findLikeCrashes } from "./like-crashes.js";
import type { Suspects } from "./rank-suspects.js";
import { type FeatureSet, SuspectTable } from "./suspect-table.js";

export interface FixSuspect {
  id: number;
  featureSet: FeatureSet<FixFeature>;
  features: Features<FixFeature>;
}

const READ_COMMITS = 400;
const READ_QUOTERS = 20;
const NAMED_SEEDS = 3;
/** A function name that occurs in more commit messages than this is too common to search by. */
const MOST_NAMERS = 40;
/** Two traces of one bug seldom have a higher likeness than this, so a closer match gets no extra credit. */
const FULL_LIKENESS = 0.7;
export const QUOTES = ["quotesSame", "quotesLike"] as const;

type FixTable = SuspectTable<number, FixFeature>;

function addRemedies(
  { reader }: RevisionHistory,
  links: CommitLinks,
  isLater: (id: number) => boolean,
  { commits }: Suspects,
  candidates: FixTable,
): void {
  for (const suspect of commits.slice(0, 10).filter(({ share }) => share > 0)) {
    const remedies = links.remedies(suspect.id).filter(({ id }) => isLater(id));
    for (const { id, kind } of remedies) {
      // A large commit attracts many fixes, of which at most one is for this crash, so each counts for less.
      const strength = Math.sqrt(suspect.share) / remedies.length ** 0.25;
      const text = `${kind} the suspect ${reader.commit(suspect.id).sha.slice(0, 12)}`;
      candidates.of(id).note("remediesSuspect", strength);
      candidates.of(id).explain(["remediesSuspect", "remediesHeld"], strength, text);
    }
  }
}

/**
 * The commits that the revision lacks and that may fix the crash, with a fix and its backports counted once. How soon a
 * commit follows the revision is not used, as a user's revision is seldom the fix's parent.
 */
export function surveyFixes(history: RevisionHistory, crash: Crash, suspects: Suspects): FixSuspect[] {
  const { reader, ancestors } = history;
  const { seeds } = suspects.survey;
  const everything = history.visible(true);
  const isLater = (id: number): boolean => everything.has(id) && !ancestors.has(id);
  const links = new CommitLinks(reader, everything);
  const candidates: FixTable = new SuspectTable();
  const readMessage = createMessageReader(crash, seeds);
  const readDiff = createDiffReader(reader, crash, suspects);

  addLaterChanges(reader, isLater, suspects, candidates);
  addRemedies(history, links, isLater, suspects, candidates);
  const promise = (id: number): number => {
    const { changesSuspectScale = 0, changesFileScale = 0, remediesSuspect } = candidates.of(id).features;
    return (
      2 * changesSuspectScale + changesFileScale + (remediesSuspect ? 3 : 0) - Math.log(reader.changeCount(id)) / 2
    );
  };
  const promising = [...candidates.keys()].sort(
    (one, other) => promise(other) - promise(one) || history.newerFirst(other, one),
  );
  const changing = new Set(promising.slice(0, READ_COMMITS));
  const naming = seeds.slice(0, NAMED_SEEDS).flatMap(({ routine }) => {
    const ids = [...new Set(reader.withTerm("words", routine.name.toLowerCase()))].filter(isLater);
    return ids.length <= MOST_NAMERS ? ids : [];
  });
  const alike = findLikeCrashes(reader, { has: isLater }, seeds, history.newerFirst).slice(0, READ_QUOTERS);
  for (const { id, likeness, shared } of alike) {
    const featureSet = candidates.of(id);
    featureSet.note("quotesLike", Math.min(1, likeness / FULL_LIKENESS) ** 2);
    featureSet.note("quotesSame", quotesCrash(reader.message(id), crash));
    featureSet.explain(QUOTES, 1, `quotes a trace with ${shared.slice(0, 4).join(", ")}`);
  }

  const found = new Map<string, FixSuspect>();
  for (const id of new Set([...changing, ...naming, ...alike.map((like) => like.id)])) {
    const { subject, authorDate } = reader.commit(id);
    const key = `${authorDate} ${subject}`;
    if (found.has(key) || reader.graph.parents(id).length !== 1) continue;
    const featureSet = candidates.of(id);
    readMessage(reader.message(id), featureSet);
    readDiff(id, featureSet);
    const causes = links.from(id).filter(({ kind }) => kind === "fixes" || kind === "reverts");
    const isHeld = ({ id: cause }: { id: number }): boolean => links.copies(cause).some((copy) => ancestors.has(copy));
    if (causes.length > 0) featureSet.note(causes.some(isHeld) ? "remediesHeld" : "remediesAbsent", 1);
    found.set(key, { id, featureSet, features: featureSet.features });
  }
  return [...found.values()].filter(({ features }) => isCandidate(features));
}

export const isCandidate = (features: Features<FixFeature>): boolean =>
  Boolean(features.changesFile || features.remediesSuspect || features.namesFrames || features.quotesLike);

/** The commit as it would be had its message quoted no trace, which measures what is found for such a fix. */
export function withoutQuotes<Suspect extends Pick<FixSuspect, "features">>(suspect: Suspect): Suspect[] {
  const features = { ...suspect.features, quotesSame: 0, quotesLike: 0 };
  return isCandidate(features) ? [{ ...suspect, features }] : [];
}
