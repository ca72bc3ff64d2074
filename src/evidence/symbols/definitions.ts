import { CallerError } from "../../contract/errors.js";
import type { DefinitionSummary, DefinitionWithSource } from "../../contract/operations/symbols.js";
import type { DefinitionKind } from "../../contract/source-facts.js";
import type { SourceFile } from "../../data/index/code/reader.js";
import { definitionKey } from "../../data/index/fact-codec.js";
import { isSameScope } from "../../parse/source/scoped-names.js";
import type { Snapshot } from "../snapshot.js";
import { memoize } from "./memo.js";
import { type AskedName, readName, sourceNamesOf } from "./names.js";
import type { Viewpoint } from "./platforms.js";
import { type Found, rankDefinitions, remoteness } from "./ranking.js";

export type { Found, Viewpoint };

export interface Wanted extends Viewpoint {
  kind?: DefinitionKind | undefined;
}

/** The definitions indexed under a key, in path order. */
export const definitionsOf = memoize(20_000, (snapshot, key): readonly Found[] => [...snapshot.code.definitions(key)]);

export const fileAt = memoize(20_000, (snapshot, path) => snapshot.code.file(path));

function matching(snapshot: Snapshot, key: string, { kind, parent }: Omit<AskedName, "name">): Found[] {
  return definitionsOf(snapshot, key).filter(
    (found) => (!kind || found.kind === kind) && (!parent || isSameScope(found.parent, parent)),
  );
}

const viewpointOf = ({ file, arch, os }: Wanted): Viewpoint => ({ file: file && cleanPath(file), arch, os });

/** The definitions of a name or a stack frame other than members, best first. */
export function findSymbols(snapshot: Snapshot, text: string, wanted: Wanted = {}): readonly Found[] {
  const asked = readName(text);
  const viewpoint = viewpointOf(wanted);
  const exact = matching(snapshot, asked.name, asked);
  const isSettled = asked.parent || asked.kind || exact.some(({ path }) => remoteness(path, viewpoint) === 0);
  const derived = isSettled
    ? []
    : sourceNamesOf(asked.name).flatMap((source) => matching(snapshot, source.name, source));
  const all = [...exact, ...derived].filter(({ kind }) => kind === (wanted.kind ?? kind));
  return rankDefinitions(all, viewpoint);
}

export function findMembers(snapshot: Snapshot, text: string, wanted: Wanted = {}): readonly Found[] {
  const asked = readName(text);
  if ((asked.kind ?? wanted.kind ?? "member") !== "member") return [];
  const members = matching(snapshot, definitionKey({ name: asked.name, kind: "member" }), asked);
  return rankDefinitions(members, viewpointOf(wanted));
}

/** The definitions of a name or a stack frame, best first. Members are given only where nothing else has the name. */
export function findDefinitions(snapshot: Snapshot, name: string, wanted: Wanted = {}): readonly Found[] {
  const symbols = findSymbols(snapshot, name, wanted);
  return symbols.length > 0 ? symbols : findMembers(snapshot, name, wanted);
}

export function cleanPath(path: string): string {
  return path.replace(/^(\.\/)+/, "");
}

export function requireFile(snapshot: Snapshot, path: string): SourceFile {
  const file = fileAt(snapshot, cleanPath(path));
  if (file) return file;
  const problem = `There is no file ${path} at ${snapshot.revision.sha.slice(0, 12)}.`;
  throw new CallerError("not-found", problem, "Give its path from the repository's root.");
}

/** In a file of more chunks than this, a definition is looked for only within `LOOK_BACK_LINES` of a line. */
const WHOLE_FILE_CHUNKS = 32;
const LOOK_BACK_LINES = 10_000;

/** All the definitions in a file, in line order. */
export function definitionsInFile(snapshot: Snapshot, path: string): readonly Found[] {
  return definitionsInWindow(snapshot, `all:${path}`);
}

const definitionsInWindow = memoize(200, (snapshot, key): readonly Found[] => {
  const path = key.slice(key.indexOf(":") + 1);
  const file = fileAt(snapshot, path);
  if (!file) return [];
  const window = Number.parseInt(key, 10);
  const range = Number.isNaN(window) ? [] : [(window - 1) * LOOK_BACK_LINES, (window + 1) * LOOK_BACK_LINES];
  return snapshot.code.definitionsIn(file, ...range).map((definition) => ({ ...definition, path }));
});

const HOLDER_ORDER: Partial<Record<DefinitionKind, number>> = { function: 0, member: 2, enumerator: 2, module: 3 };

/** The definitions whose lines include this one: functions first, members last, and else the shortest first. */
export function definitionsAt(snapshot: Snapshot, path: string, line: number): Found[] {
  const isLarge = (fileAt(snapshot, path)?.chunkCount ?? 0) > WHOLE_FILE_CHUNKS;
  const near = definitionsInWindow(snapshot, `${isLarge ? Math.floor(line / LOOK_BACK_LINES) : "all"}:${path}`);
  const order = ({ kind }: Found): number => HOLDER_ORDER[kind] ?? 1;
  const length = ({ startLine, endLine }: Found): number => endLine - startLine;
  return near
    .filter(({ startLine, endLine }) => startLine <= line && line <= endLine)
    .sort((one, other) => order(one) - order(other) || length(one) - length(other));
}

/** Lines of a file, the same whether it was saved with CRLF or a byte-order mark. */
export function linesOf(snapshot: Snapshot, path: string, first: number, last: number): string[] {
  const file = fileAt(snapshot, path);
  return file ? snapshot.code.lines(file, first, last).map((line) => line.replace(/^\ufeff|\r$/g, "")) : [];
}

export function summaryOf(found: Found): DefinitionSummary {
  const { name, kind, path, startLine, endLine, linkage, parent, condition, madeBy } = found;
  return { name, kind, path, startLine, endLine, linkage, parent, condition, madeBy };
}

const MAX_DOC_LINES = 200;

export function withSource(snapshot: Snapshot, found: Found): DefinitionWithSource {
  const first = Math.max(1, found.startLine - MAX_DOC_LINES);
  const lines = linesOf(snapshot, found.path, first, found.endLine);
  const above = lines.splice(0, found.startLine - first);
  return { ...summaryOf(found), source: lines.join("\n"), doc: commentEnding(above) };
}

/**
 * The comment that ends on the last of these lines, unless it trails code. A kernel-doc comment may be followed by one
 * blank line.
 */
function commentEnding(above: readonly string[]): string | undefined {
  const isApart = above.at(-1)?.trim() === "";
  const lines = isApart ? above.slice(0, -1) : above;
  const isBlock = lines.at(-1)?.trimEnd().endsWith("*/");
  const start = isBlock
    ? lines.findLastIndex((line) => line.includes("/*"))
    : lines.findLastIndex((line) => !line.trimStart().startsWith("//")) + 1;
  const opening = isApart ? /^\s*\/\*\*\s*$/ : /^\s*\/[*/](?!\s*SPDX)/;
  return opening.test(lines[start] ?? "") ? lines.slice(start).join("\n") : undefined;
}
