import { CallerError } from "../../contract/errors.js";
import type { Reference } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";
import { type Macro, parseMacro } from "../../parse/source/c/expansion.js";
import type { Expander } from "../../parse/source/extract.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsOf, type Found, findMembers, findSymbols, linesOf, type Wanted } from "./definitions.js";
import { memoize } from "./memo.js";
import { readName } from "./names.js";
import { suggestNames } from "./near-misses.js";
import { isFileLocal, rankDefinitions, remoteness } from "./ranking.js";

const MAX_NAME_PARTS = 12;
const MAX_EXPANSIONS = 300;
const MAX_USE_LINES = 60;
const MAX_VARIANTS = 3;

let expander: Promise<Expander> | undefined;

/** It holds the C parser, which takes as long to load as a hundred lookups. */
export function loadExpander(): Promise<Expander> {
  expander ??= import("../../parse/source/extract.js").then(({ createExpander }) => createExpander());
  return expander;
}

/** As `findSymbols`, and failing that the names that a macro from another file makes. */
export async function findOrExpand(snapshot: Snapshot, text: string, wanted: Wanted = {}): Promise<readonly Found[]> {
  const found = findSymbols(snapshot, text, wanted);
  const { name, parent, kind = wanted.kind } = readName(text);
  if (parent || found.some(({ path }) => remoteness(path, wanted) === 0)) return found;
  const made = (await madeDefinitions(snapshot, name)).filter(
    (definition) => definition.kind === (kind ?? definition.kind),
  );
  return rankDefinitions([...found, ...made], wanted);
}

/** The best definition of a name, for a query that makes no sense without one. */
export async function requireDefinition(snapshot: Snapshot, name: string, wanted: Wanted = {}): Promise<Found> {
  const best = (await findOrExpand(snapshot, name, wanted))[0] ?? findMembers(snapshot, name, wanted)[0];
  if (best) return best;
  const problem = `Nothing named ${name} is defined at ${snapshot.revision.sha.slice(0, 12)}.`;
  const [remedy = "Check the spelling, or look for it with `faultline grep`."] = suggestNames(snapshot, name);
  throw new CallerError("not-found", problem, remedy);
}

/**
 * A file is indexed alone, so `BUFFER_FNS(Dirty, dirty)` cannot be expanded then if its macro is in a header. It is
 * filed under its arguments instead. Here the uses whose argument is a part of the name are expanded, longest first.
 */
const madeDefinitions = memoize(1000, async (snapshot, name): Promise<Found[]> => {
  const made: Found[] = [];
  const tried = new Set<string>();
  for (const part of partsOf(name)) {
    for (const use of snapshot.code.references(`(${part}`)) {
      const place = `${use.path}:${use.line}`;
      if (tried.has(place) || !couldMake(snapshot, use, name, part)) continue;
      if (tried.add(place).size > MAX_EXPANSIONS) return made;
      made.push(...(await expandUse(snapshot, use)).filter((definition) => definition.name === name));
    }
    if (made.some(({ path }) => remoteness(path, {}) === 0)) break;
  }
  return made;
});

/** Every run of the name's words, longest first. */
function partsOf(name: string): string[] {
  const words = [...name.matchAll(/[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])/g)].slice(0, MAX_NAME_PARTS);
  const runs = words.flatMap((first, index) =>
    words.slice(index).map((last) => name.slice(first.index, last.index + last[0].length)),
  );
  return [...new Set([name, ...runs])].sort((one, other) => other.length - one.length);
}

/** Cheap: the macro must be known, and unless the argument is the whole name, must paste or use another macro. */
function couldMake(snapshot: Snapshot, use: Located<Reference>, name: string, part: string): boolean {
  const variants = macrosFrom(snapshot, `${use.link}:${use.path}`);
  return variants.some(({ body }) => part === name || /##|\w\s*\(/.test(body));
}

/** The variants of a macro that a file may see, by `name:path`. */
const macrosFrom = memoize(5000, (snapshot, key): Macro[] => {
  const [name, file] = [key.slice(0, key.indexOf(":")), key.slice(key.indexOf(":") + 1)];
  const visible = definitionsOf(snapshot, name).filter(
    (found) => found.kind === "macro" && (found.path === file || !isFileLocal(found)),
  );
  return rankDefinitions(visible, { file })
    .slice(0, MAX_VARIANTS)
    .flatMap(({ path, startLine, endLine }) => {
      const afterName = /#\s*define\s+\w+([\s\S]*)/.exec(linesOf(snapshot, path, startLine, endLine).join("\n"))?.[1];
      return afterName === undefined ? [] : [parseMacro(afterName)];
    });
});

async function expandUse(snapshot: Snapshot, { path, line, link }: Located<Reference>): Promise<Found[]> {
  const text = linesOf(snapshot, path, line, line + MAX_USE_LINES).join("\n");
  const definitions = (await loadExpander())(text, (macro, at) =>
    at === 1 ? macrosFrom(snapshot, `${macro}:${path}`) : [],
  );
  return definitions
    .filter(({ startLine, madeBy }) => startLine === 1 && madeBy === link)
    .map((definition) => ({ ...definition, path, startLine: line, endLine: line + definition.endLine - 1 }));
}
