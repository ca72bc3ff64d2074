import { termsOf } from "../../parse/commit/words.js";
import { blameLines } from "../history/blame-lines.js";
import type { RevisionHistory } from "../history/revision-history.js";
import type { Fix } from "./fix-edits.js";

const FEATURES = [
  "wroteRemoved",
  "cleanedRemoved",
  "wroteAdjacent",
  "wroteNear",
  "cleanedNear",
  "anyRemoved",
  "newestOfRemoved",
  "oldestOfRemoved",
  "addedDroppedWords",
  "addedNewWords",
  "removedNewWords",
  "sharedFiles",
  "subjectOverlap",
  "samePrefix",
  "sameAuthor",
  "newest",
  "strongest",
  "rewrites",
  "isFix",
  "age",
  "fileCount",
  "linesAdded",
  "createdFile",
] as const;
export type Features = Record<(typeof FEATURES)[number], number>;

const NEAR_LINES = 8;
const LINES_PER_EDIT = 40;
const CANDIDATES = 15;
const IS_CODE = /\.(c|h|S|rs)$/;
const IS_TEST = /(^|\/)(tests?|selftests|docs?|Documentation)\//;
/** Blank lines, lone braces, comments and includes: changing them rarely fixes anything. */
const IS_INERT = /^\s*([{}]?\s*$|\/[*/]|\*([\s/]|$)|#\s*include)/;

const wordsOf = (lines: string[]): Set<string> => new Set(lines.join("\n").match(/\w{2,}/g));
const prefixOf = (subject: string): string | undefined => /^\S+: /.exec(subject)?.[0];
const share = (wanted: string[], held: Set<string>): number =>
  wanted.filter((word) => held.has(word)).length / (wanted.length || 1);

/** The commits that wrote the lines that a fix removes or the lines near its edits, each with its ranking features. */
export function suspectFeatures(history: RevisionHistory, fix: Fix): Map<number, Features> {
  const suspects = blameEdits(history, fix);
  const strength = ({ wroteRemoved, cleanedRemoved, wroteAdjacent, wroteNear }: Features): number =>
    wroteRemoved + cleanedRemoved + wroteAdjacent + wroteNear;
  const kept = [...suspects]
    .sort(([a, one], [b, other]) => strength(other) - strength(one) || history.newerFirst(a, b))
    .slice(0, CANDIDATES);

  const wrote = kept.flatMap(([id, { wroteRemoved }]) => (wroteRemoved > 0 ? id : [])).sort(history.newerFirst);
  const [newest] = kept.map(([id]) => id).sort(history.newerFirst);
  for (const [id, features] of kept) {
    features.newest = Number(id === newest);
    features.strongest = Number(id === kept[0]?.[0]);
    features.anyRemoved = Number(wrote.includes(id));
    features.newestOfRemoved = Number(wrote[0] === id);
    features.oldestOfRemoved = Number(wrote.at(-1) === id);
    Object.assign(features, describeSuspect(history, fix, id));
  }
  return new Map(kept);
}

function blameEdits(history: RevisionHistory, fix: Fix): Map<number, Features> {
  const suspects = new Map<number, Features>();
  function credit(id: number | undefined, feature: keyof Features, amount: number): void {
    if (id === undefined) return;
    const features = suspects.get(id) ?? (Object.fromEntries(FEATURES.map((name) => [name, 0])) as Features);
    features[feature] += amount;
    suspects.set(id, features);
  }

  const weightOf = (path: string, lines: string[]): number =>
    (IS_CODE.test(path) ? 1 : 0.2) *
    (IS_TEST.test(path) ? 0.2 : 1) *
    (lines.every((line) => IS_INERT.test(line)) ? 0.05 : 1);
  const weights = fix.files.map(({ before, edits }) =>
    edits.map((edit) => weightOf(before.path, [...edit.removed, ...edit.added])),
  );
  const total = weights.flat().reduce((sum, weight) => sum + weight, 0);

  for (const [fileAt, { before, edits }] of fix.files.entries()) {
    const probes = edits.flatMap((edit, at) => probesOf(edit, (weights[fileAt]?.[at] ?? 0) / total));
    const lines = probes.map(({ line }) => line);
    const [touched, wrote] = [
      blameLines(history, before, lines),
      blameLines(history, before, lines, { pastCleanups: true }),
    ];
    for (const [at, { distance, weight }] of probes.entries()) {
      if (touched[at] !== wrote[at]) credit(touched[at], distance === 0 ? "cleanedRemoved" : "cleanedNear", weight);
      credit(wrote[at], distance === 0 ? "wroteRemoved" : distance === 1 ? "wroteAdjacent" : "wroteNear", weight);
    }
  }
  return suspects;
}

/**
 * The old file's lines to blame for an edit, each with its distance from the edit and its share of the edit's weight.
 */
function probesOf(
  { oldStart, removed }: Fix["files"][number]["edits"][number],
  weight: number,
): { line: number; distance: number; weight: number }[] {
  const all = removed.map((_, at) => oldStart + at);
  const telling = all.filter((_, at) => !IS_INERT.test(removed[at] ?? ""));
  const inside = (telling.length > 0 ? telling : all).slice(0, LINES_PER_EDIT);
  const around = Array.from({ length: NEAR_LINES }, (_, step) => step + 1).flatMap((distance) =>
    // If the edit removes no code, the neighbouring lines are the only evidence, so they get twice the weight.
    [oldStart - distance, oldStart + removed.length - 1 + distance].map((line) => ({
      line,
      distance,
      weight: (weight * (telling.length > 0 ? 0.25 : 0.5)) / distance,
    })),
  );
  const removedWeight = (weight * (telling.length > 0 ? 1 : 0.3)) / inside.length;
  return [
    ...inside.map((line) => ({ line, distance: 0, weight: removedWeight })),
    ...around.filter(({ line }) => line > 0),
  ];
}

function describeSuspect({ reader }: RevisionHistory, fix: Fix, id: number): Partial<Features> {
  const edits = fix.files.flatMap((file) => file.edits);
  const [before, after] = [
    wordsOf(edits.flatMap(({ removed }) => removed)),
    wordsOf(edits.flatMap(({ added }) => added)),
  ];
  const [dropped, introduced] = [
    [...before].filter((word) => !after.has(word)),
    [...after].filter((word) => !before.has(word)),
  ];

  const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
  const names = new Set(fix.files.map((file) => nameOf(file.before.path)));
  const changes = reader.changesOf(id, 500).filter(({ path }) => names.has(nameOf(path)));
  const own = changes.flatMap((change) => reader.editsWithText(change));
  const [added, removed] = [wordsOf(own.flatMap((edit) => edit.added)), wordsOf(own.flatMap((edit) => edit.removed))];
  const { subject, date, author } = reader.commit(id);
  const days = ((reader.graph.dates[fix.files[0]?.before.commit ?? id] ?? 0) - date) / 86_400;
  const topicOf = (text: string): string[] => termsOf(text.replace(/^\S+: /, "")).filter((term) => term !== "fix");
  return {
    addedDroppedWords: share(dropped, new Set([...added].filter((word) => !removed.has(word)))),
    addedNewWords: share(introduced, added),
    removedNewWords: share(introduced, new Set([...removed].filter((word) => !added.has(word)))),
    sharedFiles: Math.min(1, changes.length / names.size),
    subjectOverlap: share(topicOf(fix.subject), new Set(topicOf(subject))),
    samePrefix: Number(prefixOf(subject) !== undefined && prefixOf(subject) === prefixOf(fix.subject)),
    sameAuthor: Number(author.split(" <")[0] === fix.author.split(" <")[0]),
    rewrites: own.filter(({ oldCount, newCount }) => oldCount > 0 && newCount > 0).length / (own.length || 1),
    isFix: Number(/\bfix/i.test(subject)),
    age: Math.log1p(Math.max(days, 0)) / 5,
    fileCount: Math.log1p(reader.changeCount(id)) / 5,
    linesAdded: Math.log1p(own.reduce((sum, { newCount }) => sum + newCount, 0)) / 5,
    createdFile: Number(changes.some(({ oldBlob }) => oldBlob === 0)),
  };
}
