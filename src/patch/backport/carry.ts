import { isSource } from "../../lab/review/policy.js";
import { textOf } from "../../parse/diff/bytes.js";
import { changesBehaviour } from "../changes.js";
import { type Range, within } from "../merge/align.js";
import type { MergedHunk } from "../merge/merge-file.js";
import type { How } from "../merge/place.js";
import type { Source } from "../merge/source.js";
import type { Misfit } from "./locals.js";
import { findMisfits } from "./names.js";
import { type Pick, pick } from "./pick.js";
import { type Edits, Tree } from "./tree.js";

/** What is done at a place where the branch differs from upstream. */
const ADAPTATIONS: Record<Exclude<How, "exact">, string> = {
  spacing: "the white space differs",
  context: "the lines around the change differ",
  order: "the branch has lines of its own where the new ones go; check their order",
  tokens: "merged within lines that the branch words differently",
  removed: "removed the branch's version of the lines, which differs",
  already: "left out a change that the branch already has",
  comment: "left out a change to comments or layout",
  absent: "left out a change to code that the branch lacks",
};

const PROSE =
  /(^|\/)(Documentation|docs?|man)\/|\.(md|rst)$|(^|\/)(NEWS|ChangeLog|changelog|CHANGES|README|AUTHORS|CREDITS|MAINTAINERS|\.mailmap)\b/;
const TESTS = /(^|\/)((self)?tests?|testing|\.github|\.ci)\//;

/** Whether a file is documentation or a test script. A conflict in one is no reason to give up on the code. */
const isIncidental = (path: string): boolean => !isSource(path) && (PROSE.test(path) || TESTS.test(path));

export interface Lines extends Range {
  path: string;
}

export interface Conflict {
  path: string;
  line: number | null;
  definition: string | null;
  reason: string;
  /** The three versions between conflict markers; empty if the conflict is not one of lines. */
  text: string;
  /** Where to look for the commits that caused it: upstream's lines before the commit, the branch's, or a name. */
  upstream?: Lines | { path: string; name?: string } | undefined;
  branch?: Lines | undefined;
}

/** The result of applying a commit to a tree. */
export interface Carried {
  /** The edited files. If there are conflicts, these have only the hunks that could be placed. */
  edits: Edits;
  conflicts: Conflict[];
  misfits: Misfit[];
  adaptations: string[];
  /** Files that conflict, and that the code does not need. */
  leftOut: string[];
  /** Whether a change to code was left out. */
  isPartial: boolean;
}

const placeOf = ({ ours, base, block, counterpart }: MergedHunk): string => {
  const named = counterpart ?? block;
  return `${(ours ?? base).path}${named ? `, ${named.name}${named.kind === "function" ? "()" : ""}` : ""}`;
};

function conflictOf({ base, theirs, ours, region, upstream, block, counterpart }: MergedHunk): Conflict {
  const side = (source: Source | undefined, range: Range): string =>
    textOf(within(source?.lines ?? [], range).join(""))
      .replace(/\r$/gm, "")
      .replace(/[^\n]$/, "$&\n");
  const isLost = !ours || (block && !counterpart);
  const text = `<<<<<<< the branch\n${side(isLost ? undefined : ours, region.to)}||||||| upstream before\n${side(base, region)}=======\n${side(theirs, upstream)}>>>>>>> upstream after\n`;
  const lost = block ? `the branch has no ${block.name} here` : "the branch has no such file";
  return {
    path: (ours ?? base).path,
    line: isLost ? null : region.to.start + 1,
    definition: (counterpart ?? block)?.name ?? null,
    reason: isLost ? lost : "the branch differs in the lines that the commit changes",
    text,
    upstream: {
      path: base.path,
      ...(isLost && block ? { start: block.start, end: region.end } : { start: region.start, end: region.end }),
    },
    branch: isLost ? undefined : { path: ours.path, ...region.to },
  };
}

function adaptationsOf({ mergedHunks, renames, lacking }: Pick, leftOut: string[]): string[] {
  const notes = [...renames].map(([theirs, ours]) => `${theirs} is ${ours} here`);
  notes.push(...lacking.map((path) => `${path}: left out, as the branch has no such file`));
  for (const mergedHunk of mergedHunks) {
    const { base, ours, block, counterpart, placements = [] } = mergedHunk;
    if (leftOut.includes((ours ?? base).path)) continue;
    const isMoved = ours && ours.path !== (renames.get(base.path) ?? base.path);
    if (block && isMoved) notes.push(`${block.name} is in ${ours.path} here, not in ${base.path}`);
    if (block && counterpart && block.name !== counterpart.name)
      notes.push(`${block.name} is named ${counterpart.name} here`);
    for (const { how } of placements) if (how !== "exact") notes.push(`${placeOf(mergedHunk)}: ${ADAPTATIONS[how]}`);
  }
  return [...new Set([...notes, ...leftOut.map((path) => `${path}: left out, as it does not merge`)])];
}

async function changesCode(tree: Tree, edits: Edits): Promise<boolean> {
  for (const [path, entry] of edits) {
    const before = (await tree.read(path))?.bytes ?? null;
    if (!isIncidental(path) && changesBehaviour({ path, before, after: entry?.bytes ?? null, executable: false }))
      return true;
  }
  return false;
}

/** Reasons why `edits`, a backport of the change between two commits, would not build or work on the tree. */
export async function misfitsOf(tree: Tree, edits: Edits, from: string, to: string): Promise<Misfit[]> {
  const { store } = tree;
  const trees = { branch: tree, result: tree.with(edits), base: new Tree(store, from), theirs: new Tree(store, to) };
  const paths = (await store.changedFiles(from, to)).flatMap(({ oldPath, path }) => [oldPath, path]);
  return findMisfits(trees, [...edits.keys()], paths);
}

/** Backports the change between two commits to a tree, and checks the result for conflicts and misfits. */
export async function carry(tree: Tree, from: string, to: string, mayLeaveOut = isIncidental): Promise<Carried> {
  const picked = await pick(tree, from, to);
  const all: Conflict[] = [
    ...picked.fileConflicts.map(({ path, reason }) => ({
      path,
      reason,
      line: null,
      definition: null,
      text: "",
      upstream: { path },
    })),
    ...picked.mergedHunks.filter(({ placements }) => !placements).map(conflictOf),
  ];
  const conflicting = [...new Set(all.map(({ path }) => path))];
  const absent = picked.mergedHunks.filter(({ placements }) => placements?.some(({ how }) => how === "absent"));
  // If no code change remains, the parts that conflict or are absent are the commit's point, and count as conflicts.
  const hasCode = await changesCode(tree, picked.edits);
  const leftOut = hasCode ? conflicting.filter(mayLeaveOut) : [];
  const conflicts = [...all.filter(({ path }) => !leftOut.includes(path)), ...(hasCode ? [] : absent.map(conflictOf))];
  const edits = new Map([...picked.edits].filter(([path]) => !leftOut.includes(path)));

  const misfits = conflicts.length > 0 ? [] : await misfitsOf(tree, edits, from, to);
  return {
    edits,
    conflicts,
    misfits,
    adaptations: adaptationsOf(picked, leftOut),
    leftOut,
    isPartial: absent.length > 0,
  };
}

export function conflictOfMisfit({ path, name, message, origin, scope }: Misfit): Conflict {
  const upstream = origin === undefined ? undefined : { path: origin, ...(scope ?? { name }) };
  return { path, line: null, definition: null, reason: message, text: "", upstream };
}

/** All that keeps a commit from fitting as it is. */
export const obstaclesOf = ({ conflicts, misfits }: Carried): Conflict[] => [
  ...conflicts,
  ...misfits.map(conflictOfMisfit),
];

/** Whether to output the patch. One that applies unchanged gets a warning per misfit; an adapted one must have none. */
export const isOffered = ({ conflicts, misfits, adaptations }: Carried): boolean =>
  conflicts.length === 0 && (misfits.length === 0 || adaptations.length === 0);
