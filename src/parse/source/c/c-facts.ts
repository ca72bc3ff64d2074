import type { Definition, Reference, SourceFacts } from "../../../contract/source-facts.js";
import { inlineAssemblyDefinitions } from "../assembly.js";
import { NAMES_CALLBACK } from "./calling-conventions.js";
import { Directives, type MacroSource } from "./directives.js";
import { type Macro, type MacroLookup, parameterName, parseMacro } from "./expansion.js";
import { readInitializer } from "./initializers.js";
import { tokenize } from "./lexer.js";
import type { ShapeReader } from "./phrase.js";
import { type FileContext, Scope } from "./scope.js";
import { readStatements } from "./statements.js";
import { Code } from "./token-codes.js";
import { readTopLevel } from "./top-level.js";

const EXPANSION_BUDGET = 2_000_000;
const MAX_VARIANTS = 4;

interface Options {
  isCpp?: boolean;
  /** Supplies macros that the text does not define itself. */
  outside?: MacroLookup;
}

export function cFacts(text: string, read: ShapeReader, { isCpp = false, outside }: Options = {}): SourceFacts {
  const directives = new Directives(text);
  const tokens = tokenize(text, 1, directives);
  const file: FileContext = {
    read,
    isCpp,
    macros: outside ?? localMacros(text, directives.macros),
    definitions: directives.definitions,
    references: [],
    unparsed: 0,
    expansionBudget: EXPANSION_BUDGET,
    depth: 0,
  };
  readTopLevel(file, tokens);
  for (const macro of directives.macros) readMacroBody(file, text, macro);
  for (const { start, end, line } of tokens.assembly) {
    file.definitions.push(...inlineAssemblyDefinitions(text.slice(start, end), line));
  }

  const definitions = file.definitions.sort((one, other) => one.startLine - other.startLine);
  directives.applyConditions(definitions);
  const references = withoutStoredData(file.references, definitions).sort((one, other) => one.line - other.line);
  return { definitions, references, unparsed: file.unparsed };
}

function localMacros(text: string, sources: readonly MacroSource[]): MacroLookup {
  let byName: Map<string, { source: MacroSource; macro?: Macro }[]> | undefined;
  return (name, line) => {
    if (!byName) {
      byName = new Map();
      for (const source of sources) {
        if (!byName.get(source.name)?.push({ source })) byName.set(source.name, [{ source }]);
      }
    }
    const earlier = byName.get(name)?.filter(({ source }) => source.line < line) ?? [];
    return earlier
      .slice(-MAX_VARIANTS)
      .reverse()
      .map((entry) => {
        entry.macro ??= parseMacro(text.slice(entry.source.start, entry.source.end));
        return entry.macro;
      });
  };
}

/** Matches a call or a member access. A macro body with neither has no references to record. */
const HOLDS_REFERENCE = /[\w)]\s*\(|->|\.\s*[A-Za-z_]/;

function readMacroBody(file: FileContext, text: string, { name, line, start, end }: MacroSource): void {
  const source = text.slice(start, end);
  if (!HOLDS_REFERENCE.test(source)) return;
  const tokens = tokenize(source, line);
  const scope = new Scope(file, name, true);
  let first = 0;
  if (source.startsWith("(")) {
    for (const [position, [parameter]] of tokens.items(0).entries()) {
      const parameterText = parameterName(tokens.name(parameter));
      scope.declare(parameterText, undefined, position, NAMES_CALLBACK.test(parameterText));
    }
    first = tokens.close(0) + 1;
  }
  const { codes } = tokens;
  if (codes.startsWith(Code.member + Code.name, first)) {
    // The body is designated initializers without braces, so it is wrapped in some.
    const braced = tokenize(`{${source.slice(tokens.ends[first - 1] ?? 0)}}`, tokens.lines[first - 1] ?? line);
    readInitializer(scope, braced, 0, undefined);
  } else if (codes[first] === "{" && !codes.includes(";")) {
    readInitializer(scope, tokens, first, undefined);
  } else {
    readStatements(scope, tokens, first, codes.length);
  }
}

/** Drops the references that store a name which this file defines as data. Any other stored name may be a function. */
function withoutStoredData(references: Reference[], definitions: readonly Definition[]): Reference[] {
  if (references.length === 0) return references;
  const data = new Set<string | undefined>();
  for (const { name, kind } of definitions) {
    if (kind === "variable" || kind === "enumerator" || kind === "typedef") data.add(name);
  }
  for (const { name, kind } of definitions) if (kind === "function") data.delete(name);
  return references.filter(({ name, kind, link }) => {
    if (kind === "stored") return !data.has(name);
    return kind !== "holds" || !data.has(link);
  });
}
