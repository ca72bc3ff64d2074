import type { Crash } from "../contract/crash.js";
import type { Features } from "../evidence/ranker.js";
import { type Binding, bindFrames } from "./bind-frames.js";
import { noteCallSites } from "./features/call-sites.js";
import { noteCalls, noteCallsOfTop } from "./features/calls.js";
import { addLatestChanges, noteChanges, noteFrameAges } from "./features/changes.js";
import { noteFiles, noteLatestFolders } from "./features/files.js";
import { noteLikeness } from "./features/likeness.js";
import { noteMentions } from "./features/mentions.js";
import type { FunctionFeature } from "./features/names.js";
import { addObjectUsers, findObjectMembers, noteObjectUses, type ObjectMember } from "./features/object.js";
import { noteOwnership } from "./features/ownership.js";
import { createRecords, notePastFixes, noteRecords } from "./features/past-crashes.js";
import { noteRanks } from "./features/ranks.js";
import { noteStacks, type Seed } from "./features/stacks.js";
import { addFileMates, noteTraits } from "./features/traits.js";
import { findLikeCrashes, type LikeCrash } from "./like-crashes.js";
import type { Outlines, Routine } from "./outlines.js";
import type { Past } from "./past.js";
import { type FeatureSet, SuspectTable } from "./suspect-table.js";

export interface FunctionSuspect {
  routine: Routine;
  featureSet: FeatureSet;
  features: Features<FunctionFeature>;
}

export interface Survey {
  binding: Binding;
  seeds: Seed[];
  members: ObjectMember[];
  alike: LikeCrash[];
  suspects: FunctionSuspect[];
}

/** The stacks of the crashes that follow from this one count as other stacks of it. */
function withOtherCrashes(crash: Crash, others: Crash[]): Crash {
  const stacks = others
    .filter((other) => other.function !== crash.function || other.frames[1]?.function !== crash.frames[1]?.function)
    .flatMap((other) => other.stacks.slice(0, 1))
    .map((stack) => ({ ...stack, role: "other" as const }));
  return { ...crash, stacks: [...crash.stacks.slice(0, 12), ...stacks] };
}

/** Every function that may be at fault, with its features. Candidates are gathered first, and then compared. */
export function surveyFunctions(outlines: Outlines, past: Past | undefined, chosen: Crash, others: Crash[]): Survey {
  const crash = withOtherCrashes(chosen, others);
  const binding = bindFrames(outlines, crash);
  const candidates = new SuspectTable();
  const recordOf = createRecords(past);
  const seeds = noteStacks(outlines, crash, binding.bound, (routine) => recordOf(routine).innocence, candidates);
  const alike = past
    ? findLikeCrashes(past.history.reader, past.history.ancestors, seeds, past.history.newerFirst)
    : [];

  noteCalls(outlines, seeds, candidates);
  addFileMates(outlines, seeds, candidates);
  const members = findObjectMembers(crash, seeds);
  addObjectUsers(outlines, members, candidates);
  // With no frame in the tree, the report is of something else, and recent changes are no evidence.
  if (past && seeds.length > 0) {
    addLatestChanges(outlines, past, candidates);
    notePastFixes(outlines, past, alike, candidates);
    noteChanges(past, seeds, candidates);
    noteRecords(recordOf, seeds, candidates);
    noteFrameAges(outlines, past, seeds, candidates);
    noteLatestFolders(past, candidates);
  }
  noteLikeness(seeds, candidates);
  noteObjectUses(outlines, members, candidates);
  noteCallsOfTop(crash, candidates);
  noteCallSites(outlines, crash, seeds, candidates);
  noteMentions(crash, candidates);
  noteOwnership(outlines, crash, seeds, candidates);
  noteFiles(outlines, crash, seeds, candidates);
  noteTraits(outlines, crash, seeds, candidates);
  noteRanks(candidates);

  const suspects = [...candidates].map(([routine, featureSet]) => ({
    routine,
    featureSet,
    features: featureSet.features,
  }));
  return { binding, seeds, members, alike, suspects };
}
