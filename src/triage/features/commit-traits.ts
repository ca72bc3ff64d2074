import { counted } from "../../contract/wording.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { wordsOf } from "../outlines.js";
import { freshness, type Past } from "../past.js";
import type { FeatureSet } from "../suspect-table.js";
import type { CommitFeature } from "./names.js";
import type { Seed } from "./stacks.js";

const SUBJECTS: [CommitFeature, RegExp][] = [
  [
    "cleanup",
    /\b(?:clean ?-?ups?|typos?|spelling|whitespace|style|renam\w+|comments?|checkpatch|sparse|warnings?|unused|cosmetic|constify|treewide|trivial)\b/i,
  ],
  ["feature", /\b(?:add|adds|support|implement|introduce|new|allow|enable)\b/i],
  ["rework", /\b(?:convert|rework|refactor|rewrite|replace|use|switch|move|split|simplify|optimi[sz]e)\b/i],
  ["fix", /\bfix/i],
];
const NAMED_SEEDS = 8;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Notes a commit's age, its size, and what its message has in common with the stacks. */
export function noteMessage(past: Past, seeds: Seed[], id: number, featureSet: FeatureSet<CommitFeature>): void {
  const { reader } = past.history;
  const subject = past.subjectOf(id);
  featureSet.note("fresh", freshness(past.daysAgo(id), 30));
  featureSet.note("young", 1 - Math.log1p(past.daysAgo(id)) / 9);
  featureSet.note("recent", freshness(past.daysAgo(id), 365));
  featureSet.note("latest", freshness(past.stepsAgo(id), 10));
  featureSet.explain(["young", "fresh", "recent", "latest"], 1, `committed ${past.when(id)}`);
  featureSet.note("files", Math.log(Math.max(1, reader.changeCount(id))) / 4);
  featureSet.note("sweeping", reader.changeCount(id) > 2 * FOCUSED_FILES);
  for (const [name, pattern] of SUBJECTS) featureSet.note(name, pattern.test(subject));

  const message = reader.message(id);
  const words = new Set(wordsOf(subject));
  featureSet.note("longMessage", Math.log1p(message.length / 200) / 2);
  for (const { routine, weight } of seeds.slice(0, NAMED_SEEDS)) {
    const own = wordsOf(routine.name);
    featureSet.note(
      "likeSubject",
      (Math.sqrt(weight) * own.filter((word) => words.has(word)).length) / (own.length + 1),
    );
    if (routine.name.includes("_") && message.includes(routine.name)) featureSet.note("namesFrame", Math.sqrt(weight));
  }
}

/** Notes a commit's follow-up fixes, since one with a bug often has another. Only the revision's ancestors count. */
export function noteRemedies(past: Past, id: number, featureSet: FeatureSet<CommitFeature>): void {
  const { reader, ancestors } = past.history;
  const links = reader.linksToHash(reader.commit(id).sha).filter(({ source }) => ancestors.has(source));
  const remedies = [...new Set(links.filter(({ kind }) => kind === "fixes").map(({ source }) => source))];
  featureSet.note("remedied", Math.log1p(remedies.length) / 2);
  featureSet.note("cited", Math.log1p(links.length - remedies.length) / 2);
  featureSet.note(
    "remedy",
    reader.linksFrom(id).some(({ kind }) => kind === "fixes"),
  );
  if (remedies.length > 0)
    featureSet.explain(["remedied"], 1, `has had ${counted(remedies.length, "follow-up")} with a Fixes: tag`);
}

/** Notes how much a commit wrote in all. */
export function noteExtent({ history }: Past, id: number, featureSet: FeatureSet<CommitFeature>): void {
  const changes = history.reader.changesOf(id, 2 * FOCUSED_FILES);
  const edits = changes.flatMap((change) => change.edits ?? []);
  const [added, removed] = [sum(edits.map(({ newCount }) => newCount)), sum(edits.map(({ oldCount }) => oldCount))];
  featureSet.note("added", Math.log1p(added) / 5);
  featureSet.note("removed", Math.log1p(removed) / 5);
  featureSet.note("mostlyAdds", added / (added + removed + 1));
  featureSet.note("balanced", Math.min(added, removed) / Math.max(1, added, removed));
  featureSet.note("smallEdits", edits.length / (added + removed + 1));
  featureSet.note(
    "addsFile",
    changes.some(({ oldBlob }) => oldBlob === 0),
  );
  featureSet.note(
    "renames",
    changes.some(({ path, oldPath }) => path !== oldPath),
  );
  featureSet.note(
    "changesHeader",
    changes.some(({ path }) => path.endsWith(".h")),
  );
}
