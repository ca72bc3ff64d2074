import { diffArrays } from "diff";
import type { LineEdit } from "../../contract/history-facts.js";
import type { ReviewedDefinition } from "../../contract/operations/review.js";
import { withoutComments } from "../../parse/source/comments.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsInFile, type Found, linesOf } from "../symbols/definitions.js";
import type { Change } from "./change.js";

/** A definition on one side of the change. */
export interface Version extends Found {
  lines: string[];
  /** The text to compare. For a class it excludes the methods, which are compared separately. */
  text: string;
}

export interface ChangedDefinition {
  change: ReviewedDefinition["change"];
  before: Version | undefined;
  after: Version | undefined;
  /** The version after the change, or the one before if the definition was removed. */
  current: Version;
}

/** Past this many changed lines, the search for a minimal diff stops and the whole text counts as replaced. */
const MAX_EDITS = 2000;

function versionsIn(snapshot: Snapshot, path: string): Version[] {
  const definitions = definitionsInFile(snapshot, path).filter(
    ({ kind }) => kind !== "member" && kind !== "enumerator",
  );
  const all = definitions.length > 0 ? linesOf(snapshot, path, 1, Number.MAX_SAFE_INTEGER) : [];
  const methods = definitions.filter(({ kind, parent }) => kind === "function" && parent);
  return definitions.map((found) => {
    const { kind, startLine, endLine } = found;
    const lines = all.slice(startLine - 1, endLine);
    const inner =
      kind === "function" ? [] : methods.filter((one) => one.startLine > startLine && one.endLine < endLine);
    const isOwn = (line: number): boolean => !inner.some((one) => one.startLine <= line && line <= one.endLine);
    return { ...found, lines, text: lines.filter((_, at) => isOwn(startLine + at)).join("\n") };
  });
}

/** The part that callers depend on: a function's text up to its body, or a macro's parameters. */
export function signatureOf({ kind, lines }: Version): string {
  const code = withoutComments(lines.join("\n"));
  const header =
    kind === "macro" ? /define\s+\w+(\([^)]*\))?/.exec(code)?.[1] : kind === "function" && code.split("{")[0];
  return (header || "").replace(/[\s\\]+/g, "");
}

/** The definitions that the change adds, removes, modifies or moves, ordered by file and then by line. */
export function changedDefinitions({ before, after, paths }: Change): ChangedDefinition[] {
  const newPaths = new Map(paths.map(({ path, oldPath }) => [oldPath, path]));
  const sources = paths.filter(({ oldOid }) => oldOid !== undefined).map(({ oldPath }) => oldPath);
  const olds = new Set([...new Set(sources)].flatMap((path) => versionsIn(before, path)));
  const news = new Set(paths.flatMap(({ path }) => versionsIn(after, path)));
  const changed: ChangedDefinition[] = [];

  // `#ifdef` variants and overloads share a name, so old and new versions are paired by the strictest key first. The
  // last key finds moves between files.
  const fileOf = (version: Version): string => (olds.has(version) && newPaths.get(version.path)) || version.path;
  const keys: ((version: Version) => string)[] = [
    (version) => `${fileOf(version)} ${version.text}`,
    (version) => `${fileOf(version)} ${version.condition} ${signatureOf(version)}`,
    fileOf,
    () => "",
  ];
  for (const key of keys) {
    const keyOf = (version: Version): string => `${version.kind} ${version.parent} ${version.name} ${key(version)}`;
    const waiting = new Map<string, Version[]>();
    for (const old of olds) if (!waiting.get(keyOf(old))?.push(old)) waiting.set(keyOf(old), [old]);
    for (const now of news) {
      const old = waiting.get(keyOf(now))?.shift();
      if (!old) continue;
      const change = old.text !== now.text ? "modified" : fileOf(old) !== now.path && "moved";
      if (change) changed.push({ change, before: old, after: now, current: now });
      olds.delete(old);
      news.delete(now);
    }
  }
  for (const now of news) changed.push({ change: "added", before: undefined, after: now, current: now });
  for (const old of olds) changed.push({ change: "removed", before: old, after: undefined, current: old });

  const places = new Map(paths.flatMap(({ path, oldPath }, at) => [[oldPath, at] as const, [path, at] as const]));
  const placeOf = ({ current }: ChangedDefinition): number => places.get(current.path) ?? 0;
  return changed.sort((one, other) => placeOf(one) - placeOf(other) || one.current.startLine - other.current.startLine);
}

/** The runs of lines that differ, counted from 0. */
export function editsBetween(before: string[], after: string[]): LineEdit[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return [{ oldStart: 0, oldCount: before.length, newStart: 0, newCount: after.length }];
  const edits: LineEdit[] = [];
  let [oldStart, newStart] = [0, 0];
  let open: LineEdit | undefined;
  for (const { added, removed, count } of parts) {
    if (added || removed) {
      if (!open) edits.push({ oldStart, oldCount: 0, newStart, newCount: 0 });
      open = edits.at(-1) as LineEdit;
      open[added ? "newCount" : "oldCount"] += count;
    } else {
      open = undefined;
    }
    if (!added) oldStart += count;
    if (!removed) newStart += count;
  }
  return edits;
}
