import { blobKey } from "../../data/index/history/encoding.js";
import type { Change } from "../../data/index/history/reader.js";
import type { Features } from "../ranker.js";
import type { BranchFiles } from "./branch-files.js";
import { TRAITS } from "./habits.js";
import type { Candidate, UpstreamCommits } from "./upstream-commits.js";

const MOST_FILES = 50;
const UNSHIPPED_IMPORTANCE = 0.8;
/** The first pattern that matches a path gives the file's kind. */
const FILE_KINDS: [name: string, path: RegExp][] = [
  ["automation", /^\.(?:github|ci|gitlab|cirrus|travis|circleci)/],
  ["tests", /(?:^|\/)(?:self)?test(?:s|ing|suite)?[/-]/],
  ["manuals", /(?:^|\/)(?:docs?|Documentation|man)\/|\.(?:rst|md|adoc|txt|\d)(?:\.in)?$/],
  ["buildFiles", /(?:^|\/)(?:Makefile|Kbuild|Kconfig|configure|meson|CMake)[^/]*$|\.(?:m4|mk|am|spec(?:\.in)?)$/],
  ["headers", /\.h$/],
  ["sources", /\.(?:c|S|rs|cc|cpp)$/],
];

const scaled = (count: number): number => Math.log1p(count) / 3;

/** The features from which the ranker estimates whether a branch needs an upstream commit. */
export function needFeatures(upstream: UpstreamCommits, candidate: Candidate): Features {
  const { signs, traits, takenSince, header } = candidate;
  const features: Features = {
    passedOver: +(takenSince > 0),
    takenSince: scaled(takenSince),
    revertedHere: +(upstream.presence.copies.of(header.id).length > 0),
    messageLength: scaled(header.message.length / 100),
  };
  for (const sign of signs.keys()) features[sign === "backport" ? "stable" : sign] = 1;
  for (const trait of TRAITS) features[`${trait}Habit`] = upstream.habits.leaning(trait, traits[trait], takenSince > 0);
  addLinks(features, candidate);
  addOrigins(features, upstream, candidate);
  addFiles(features, candidate.changes, upstream.presence.files);
  return features;
}

/**
 * Scales down a commit that changes only CI, tests or documentation. Branches backport nearly every CI change, but a
 * fix to shipped code matters more to users.
 */
export function importanceOf({ automation = 0, tests = 0, manuals = 0 }: Features): number {
  return automation + tests + manuals > 0.999 ? UNSHIPPED_IMPORTANCE : 1;
}

function addLinks(features: Features, { named }: Candidate): void {
  for (const { kind, copy } of named) {
    const verb = kind === "cites" ? "cites" : "mends";
    features[`${verb}${copy ? "Held" : "Lacked"}`] = 1;
    if (copy && copy.how !== "ancestor") features[`${verb}Backport`] = 1;
  }
  if (features.mendsHeld && features.mendsLacked) Object.assign(features, { mendsLacked: 0, mendsSomeLacked: 1 });
}

function addOrigins(features: Features, { candidates, taken }: UpstreamCommits, { origins }: Candidate): void {
  let [lacked, backported, prerequisites] = [0, 0, 0];
  for (const [commit, lines] of origins.added) {
    if (taken.has(commit)) backported += lines;
    if (!candidates.has(commit)) continue;
    lacked += lines;
    prerequisites++;
  }
  features.linesLacked = lacked / Math.max(origins.lines, 1);
  features.linesBackported = backported / Math.max(origins.lines, 1);
  features.allLinesHere = +(origins.lines > 0 && lacked === 0);
  features.prerequisites = scaled(prerequisites);
}

function addFiles(features: Features, changes: readonly Change[], files: BranchFiles | undefined): void {
  const read = changes.slice(0, MOST_FILES);
  const count = (name: string): void => {
    features[name] = (features[name] ?? 0) + 1 / read.length;
  };
  let [added, removed, hunks] = [0, 0, 0];
  for (const { path, oldPath, oldBlob, edits = [] } of read) {
    const kind = FILE_KINDS.find(([, pattern]) => pattern.test(path))?.[0] ?? "otherFiles";
    count(kind);
    if (/^(?:NEWS|ChangeLog)|rel(?:ease)?[_-]?notes/i.test(path)) features.releaseNotes = 1;
    const file = files?.find(oldPath);
    if (oldBlob === 0) count("newFiles");
    else if (files && !file) count("filesLacked");
    else if (file && blobKey(file.oid) === oldBlob) count("filesUnchanged");
    // Tests do not count towards the size: a fix with a long test is still a small fix.
    if (kind === "tests") continue;
    hunks += edits.length;
    for (const { oldCount, newCount } of edits) [added, removed] = [added + newCount, removed + oldCount];
  }
  features.files = scaled(changes.length);
  features.hunks = scaled(hunks);
  features.linesAdded = scaled(added);
  features.linesRemoved = scaled(removed);
}
