import { posix } from "node:path";
import type { Crash } from "../../contract/crash.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { nearness, type Outlines, remembered, wordsOf } from "../outlines.js";
import { freshness, type Past } from "../past.js";
import type { SuspectTable } from "../suspect-table.js";
import { generality } from "./chain.js";
import type { FunctionFeature } from "./names.js";
import type { Seed } from "./stacks.js";
import { weighFiles } from "./traits.js";

const LATEST_COMMITS = 30;
/** How many of a file's exported functions tell whether it is a library. */
const SAMPLED_EXPORTS = 12;

type FileFeatures = Partial<Record<FunctionFeature, number | boolean>>;

function noteByFile(candidates: SuspectTable, describe: (path: string) => FileFeatures): void {
  const known = new Map<string, [FunctionFeature, number | boolean][]>();
  const entriesOf = (path: string) => Object.entries(describe(path)) as [FunctionFeature, number | boolean][];
  for (const [{ path }, featureSet] of candidates) {
    for (const [name, value] of remembered(known, path, () => entriesOf(path))) featureSet.note(name, value);
  }
}

/** Notes what each candidate's file is like, and how much of the report lies in it. */
export function noteFiles(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: SuspectTable): void {
  const shares = weighFiles(seeds);
  const modules = crash.stacks.flatMap(({ frames }) => frames.flatMap(({ module, size }) => (size && module) || []));
  const owners = new Set([...modules, crash.task ?? ""].flatMap(wordsOf).filter((word) => word.length > 2));
  const mostOf = (path: string, feature: FunctionFeature): number =>
    Math.max(
      0,
      ...seeds.map(({ routine }) => (routine.path === path ? (candidates.of(routine).features[feature] ?? 0) : 0)),
    );

  noteByFile(candidates, (path) => {
    const routines = outlines.routinesIn(path);
    const own = seeds.filter(({ routine }) => routine.path === path);
    const exported = routines.filter(({ isStatic }) => !isStatic || path.endsWith(".h"));
    const step = Math.ceil(exported.length / SAMPLED_EXPORTS);
    const sample = exported.filter((_, at) => at % step === 0).map((routine) => generality(outlines, routine));
    const beside = [...shares].filter(([other]) => posix.dirname(other) === posix.dirname(path));
    return {
      fileShare: Math.sqrt(shares.get(path) ?? 0),
      fileSeed: own[0]?.weight ?? 0,
      fileOnStack: own.length > 0,
      fileFrames: Math.log1p(own.length),
      fileCrashed: mostOf(path, "crashed"),
      fileFirstSpecific: mostOf(path, "firstSpecific"),
      fileUsesLibrary: mostOf(path, "usesLibrary"),
      fileInModule: mostOf(path, "inModule"),
      fileNamed: wordsOf(path).some((word) => owners.has(word)),
      fileIsLibrary: sample.reduce((sum, value) => sum + value, 0) / (sample.length + 1),
      fileExports: exported.length / (routines.length + 1),
      fileSize: Math.log1p(routines.length) / 4,
      folderShare: beside.reduce((sum, [, share]) => sum + share, 0),
      folderDepth: Math.min(path.split("/").length - 1, 4) / 3,
    };
  });
  for (const [{ path }, featureSet] of candidates) {
    if (!featureSet.features.seedWeight) featureSet.note("crowdedFile", Math.log(outlines.routinesIn(path).length) / 4);
  }
}

/** Notes how near each candidate lies to the work that led up to the revision. */
export function noteLatestFolders(past: Past, candidates: SuspectTable): void {
  const { reader } = past.history;
  const latest = past.latest(LATEST_COMMITS).map((id) => reader.changesOf(id, FOCUSED_FILES).map(({ path }) => path));
  const shareOf = (half: number, closeness: (other: string) => number): number => {
    const weights = latest.map((_, age) => freshness(age, half) ** 2);
    const hits = latest.map((paths, age) => (weights[age] ?? 0) * Math.max(0, ...paths.map(closeness)));
    return hits.reduce((sum, hit) => sum + hit, 0) / weights.reduce((sum, weight) => sum + weight, 1e-9);
  };
  noteByFile(candidates, (path) => {
    const folders = path.split("/").length - 1;
    const nearby = (other: string): number => Math.min(folders, nearness(path, other)) / Math.max(1, folders);
    return {
      folderLatest: Math.sqrt(shareOf(2, (other) => Number(posix.dirname(other) === posix.dirname(path)))),
      areaLatest: Math.sqrt(shareOf(10, nearby)),
      fileBusy: Math.sqrt(shareOf(10, (other) => Number(other === path))),
    };
  });
}
