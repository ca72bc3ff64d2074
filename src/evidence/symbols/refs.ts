import { CallerError } from "../../contract/errors.js";
import type { USES } from "../../contract/operations/symbols.js";
import { type Chunk, readChunk } from "../../data/index/code/reader.js";
import { referenceKey } from "../../data/index/fact-codec.js";
import { describeUnreadFiles } from "../../data/index/gaps.js";
import { lineFeedsOf, replaceComments } from "../../parse/source/comments.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";
import { pathFilter } from "../search/path-filter.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsAt, type Found, fileAt, findSymbols, linesOf } from "./definitions.js";
import { readName } from "./names.js";
import { suggestNames } from "./near-misses.js";
import { mayBeSame, resolveOwner } from "./types.js";
import { callsArgument } from "./wrappers.js";

type UseKind = (typeof USES)[number];

interface Use {
  path: string;
  line: number;
  use: UseKind;
  /** The name of the enclosing definition. */
  from: string;
  isUntyped?: boolean;
}

/** The kinds of use that the index records, in the order in which several on one line are listed. */
const STORED_USES: readonly UseKind[] = ["call", "indirect-call", "stored", "write", "address", "read"];
const NOTED_ADDRESSES = 5;
const INCLUDED_PATH = /#[ \t]*include[ \t]*<.*/g;
const NOT_KCONFIG = /"[^"\n]*"|#.*|^[ \t]*help\n(?:(?:\t {2}|\t\t| {10}).*\n|\n)*/gm;
const BUILD_FILE = /(^|\/)(Makefile|Kbuild)[^/]*$/;

const gap = (skipped: string): string => ` ${lineFeedsOf(skipped)}`;
const codeOf = (text: string): string => replaceComments(text, gap, gap).replace(INCLUDED_PATH, "");
const kconfigCodeOf = (text: string): string => text.replace(NOT_KCONFIG, gap);

export const refs: Handler<"refs"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { name, parent } = readName(input.name);
  const inPath = pathFilter(input.path)?.accepts ?? (() => true);
  const isMember = parent && findSymbols(snapshot, input.name).length === 0;
  const uses = isMember ? memberUses(snapshot, parent, name, inPath) : usesOf(snapshot, name, inPath);
  const addresses = new Set<string>();
  const found = pageOf(ofKind(uses, input.use, addresses), input);
  const page = mapPage(found, ({ path, line, use, from }) => {
    return { name: from, path, line, text: linesOf(snapshot, path, line, line)[0] ?? "", use };
  });
  const notes = describeUnreadFiles(snapshot.revision);
  if (found.results.length === 0) notes.push(...suggestNames(snapshot, input.name));
  if (input.use === "write" && addresses.size > 0) notes.push(describeAddresses([...addresses]));
  if (parent && !isMember) notes.push(`These are the uses of every ${name}, whatever its scope.`);
  const untyped = found.results.filter(({ isUntyped }) => isUntyped).length;
  if (untyped > 0)
    notes.push(`The last ${untyped} match by the member's name alone: the types do not show the struct.`);
  return { ...page, ...snapshot.answer(notes) };
};

function describeAddresses(places: string[]): string {
  const more = places.length > NOTED_ADDRESSES ? `, and ${places.length - NOTED_ADDRESSES} more` : "";
  const listed = places.slice(0, NOTED_ADDRESSES).join(", ") + more;
  return `Its address is taken at ${listed}, so it may be written through a pointer. The use \`address\` lists those.`;
}

/** Filters uses by kind and drops duplicates. Every address-of use passed on the way is added to `addresses`. */
function* ofKind(uses: Iterable<Use>, kind: UseKind | undefined, addresses: Set<string>): Generator<Use> {
  let last: Use | undefined;
  for (const use of uses) {
    if (use.use === "address") addresses.add(`${use.path}:${use.line}`);
    if ((kind && use.use !== kind) || (last?.line === use.line && last.path === use.path && last.use === use.use))
      continue;
    last = use;
    yield use;
  }
}

/** The uses of a member: first those whose type resolves to this struct, then those whose type is unknown. */
function* memberUses(
  snapshot: Snapshot,
  struct: string,
  member: string,
  inPath: (path: string) => boolean,
): Generator<Use> {
  const wanted = resolveOwner(snapshot, struct.replace(/.*::/, ""), "");
  if (!wanted) {
    const problem = `The types do not show which struct ${struct} is.`;
    throw new CallerError("not-found", problem, `Name the struct that holds the member, as STRUCT.${member}.`);
  }
  const untyped: Use[] = [];
  for (const keyKind of ["read", "indirect-call"] as const) {
    const key = referenceKey({ name: `.${member}`, kind: keyKind });
    for (const { kind, owner, link = "", path, line, from } of snapshot.code.references(key, inPath)) {
      if (kind === "handed" && !callsArgument(snapshot, link)) continue;
      const type = resolveOwner(snapshot, owner, path);
      const use = { path, line, from, use: (kind === "handed" ? "indirect-call" : kind) as UseKind };
      if (!type) untyped.push({ ...use, isUntyped: true });
      else if (type.name === struct || mayBeSame(type, wanted)) yield use;
    }
  }
  yield* untyped;
}

/**
 * Yields every use of a name. The index does not record ordinary uses, so they are found by a trigram text search and
 * then classified by the recorded references.
 */
function* usesOf(snapshot: Snapshot, name: string, inPath: (path: string) => boolean): Generator<Use> {
  if (!/^[\w$]+$/.test(name)) return;
  const option = /^CONFIG_(\w+)/.exec(name)?.[1];
  const defined = new Set<Found>();
  for (const chunk of snapshot.code.chunksMeeting(option ?? name)) {
    const { path } = chunk;
    const file = inPath(path) ? fileAt(snapshot, path) : undefined;
    if (!file || (file.language === "text" && !(option && BUILD_FILE.test(path)))) continue;
    const isKconfig = file.language === "kconfig";
    const lines = linesWithWord(
      snapshot,
      chunk,
      isKconfig ? (option ?? name) : name,
      isKconfig ? kconfigCodeOf : codeOf,
    );
    if (lines.length === 0) continue;
    const references = snapshot.code
      .referencesIn(file, lines[0], lines.at(-1))
      .filter((reference) => reference.name === name || reference.name === `.${name}`);
    for (const line of lines) {
      const holders = definitionsAt(snapshot, path, line);
      const from = holders[0]?.name ?? "";
      const own = holders.find((holder) => holder.name === name && !defined.has(holder));
      if (own) {
        defined.add(own);
        yield { path, line, from, use: "definition" };
      }
      const kinds = STORED_USES.filter((use) => references.some((found) => found.line === line && found.kind === use));
      for (const use of kinds) yield { path, line, from, use };
      if (!own && kinds.length === 0) yield { path, line, from, use: "use" };
    }
  }
}

function linesWithWord(snapshot: Snapshot, chunk: Chunk, word: string, onlyCode: (text: string) => string): number[] {
  const { firstLine, text } =
    chunk.text === undefined ? readChunk(snapshot.code.database, chunk.id) : { firstLine: 1, text: chunk.text };
  const pattern = new RegExp(`(?<![\\w$])${word.replaceAll("$", "\\$")}(?![\\w$])`);
  if (!pattern.test(text)) return [];
  // A chunk may begin inside a comment, in which case the comment is reopened before comments are stripped.
  const startsInComment = firstLine > 1 && /\/\*|\*\/|$/.exec(text)?.[0] === "*/";
  const code = onlyCode(`${startsInComment ? "/*" : ""}${text.replaceAll("\r", "")}`);
  return code.split("\n").flatMap((line, index) => (pattern.test(line) ? [firstLine + index] : []));
}
