import {
  DEFINITION_KINDS,
  type Definition,
  REFERENCE_KINDS,
  type Reference,
  type ReferenceKind,
} from "../../contract/source-facts.js";

/*
 * Facts as lines of text, so that one name is found by `indexOf` without reading the rest:
 *
 *   KEY \t KIND START [\t LENGTH \t LINKAGE \t PARENT \t TYPE \t CONDITION \t MADE_BY]    one line a definition
 *   \f STRING \t STRING ...                                                               strings that references share
 *   KEY { \t KIND LINE_STEP [, FROM [, OWNER [, LINK]]] }                                one line a referenced name
 *
 * Numbers are in base 36. FROM, OWNER and LINK index the strings; FROM is left out where it repeats.
 */

const RADIX = 36;
const FIRST_KIND = "A".charCodeAt(0);
const codesOf = (kinds: readonly string[]): Map<string, string> =>
  new Map(kinds.map((kind, index) => [kind, String.fromCharCode(FIRST_KIND + index)]));
const DEFINITION_CODES = codesOf(DEFINITION_KINDS);
const REFERENCE_CODES = codesOf(REFERENCE_KINDS);
const LINKAGES: Record<string, Definition["linkage"]> = { s: "static", w: "weak" };

/** A definition's lookup key. Members, which share their names by the thousand, are kept apart as `.name`. */
export function definitionKey({ name, kind }: Pick<Definition, "name" | "kind">): string {
  return kind === "member" ? `.${name}` : name;
}

const KEY_SUFFIXES: Partial<Record<ReferenceKind, string>> = { "indirect-call": "(", handed: "(", holds: "=" };

/** A reference's lookup key. A suffix keeps the few calls through a function pointer apart from its many reads. */
export function referenceKey({ name, kind }: Pick<Reference, "name" | "kind">): string {
  return kind === "indirect-call" || kind === "handed" || kind === "holds" ? name + KEY_SUFFIXES[kind] : name;
}

export function encodeFacts(definitions: readonly Definition[], references: readonly Reference[]): string {
  let text = "\n";
  for (const definition of definitions) text += encodeDefinition(definition);
  return references.length === 0 ? text : text + encodeReferences(references);
}

function encodeDefinition(definition: Definition): string {
  const { kind, startLine, endLine, linkage, parent, type, condition, madeBy } = definition;
  const head = `${definitionKey(definition)}\t${DEFINITION_CODES.get(kind)}${startLine.toString(RADIX)}`;
  if (endLine === startLine && !(linkage || parent || type || condition || madeBy)) return `${head}\n`;
  const length = (endLine - startLine).toString(RADIX);
  const rest = `${length}\t${linkage?.[0] ?? ""}\t${parent ?? ""}\t${type ?? ""}\t${condition ?? ""}\t${madeBy ?? ""}`;
  return `${head}\t${rest.trimEnd()}\n`;
}

function encodeReferences(references: readonly Reference[]): string {
  const strings = new Map<string, string>();
  const share = (value: string | undefined): string => {
    if (value === undefined) return "";
    let index = strings.get(value);
    if (index === undefined) {
      index = strings.size.toString(RADIX);
      strings.set(value, index);
    }
    return index;
  };

  const rows = new Map<string, { text: string; line: number; from: string | undefined }>();
  for (const reference of references) {
    const { kind, line, from, owner, link } = reference;
    const key = referenceKey(reference);
    let row = rows.get(key);
    if (!row) {
      row = { text: key, line: 0, from: undefined };
      rows.set(key, row);
    }
    row.text += `\t${REFERENCE_CODES.get(kind)}${(line - row.line).toString(RADIX)}`;
    const changedFrom = from === row.from ? "" : share(from);
    if (link !== undefined) row.text += `,${changedFrom},${share(owner)},${share(link)}`;
    else if (owner !== undefined) row.text += `,${changedFrom},${share(owner)}`;
    else if (changedFrom) row.text += `,${changedFrom}`;
    row.line = line;
    row.from = from;
  }

  let text = `\f${[...strings.keys()].join("\t")}\n`;
  for (const row of rows.values()) text += `${row.text}\n`;
  return text;
}

/** The definitions in encoded facts, in their original order: all, or those of one key. */
export function decodeDefinitions(text: string, key?: string): Definition[] {
  const end = text.indexOf("\f");
  return rowsOf(end < 0 ? text : text.slice(0, end), key).map(decodeDefinition);
}

function decodeDefinition(row: string): Definition {
  const [key = "", head = "", length, linkage, parent, type, condition, madeBy] = row.split("\t");
  const startLine = Number.parseInt(head.slice(1), RADIX);
  const definition: Definition = {
    name: key.startsWith(".") ? key.slice(1) : key,
    kind: DEFINITION_KINDS[head.charCodeAt(0) - FIRST_KIND] ?? "macro",
    startLine,
    endLine: startLine + Number.parseInt(length ?? "0", RADIX),
  };
  if (linkage) definition.linkage = LINKAGES[linkage];
  if (parent) definition.parent = parent;
  if (type) definition.type = type;
  if (condition) definition.condition = condition;
  if (madeBy) definition.madeBy = madeBy;
  return definition;
}

/** The references in encoded facts, in line order: all, or those of one key. */
export function decodeReferences(text: string, key?: string): Reference[] {
  const start = text.indexOf("\f");
  if (start < 0) return [];
  const stringsEnd = text.indexOf("\n", start);
  const rows = rowsOf(text.slice(stringsEnd), key);
  if (rows.length === 0) return [];
  const strings = text.slice(start + 1, stringsEnd).split("\t");
  const shared = (index: string): string => strings[Number.parseInt(index, RADIX)] ?? "";

  const references: Reference[] = [];
  for (const row of rows) {
    const [rowKey = "", ...entries] = row.split("\t");
    const name = rowKey.replace(/[(=]$/, "");
    let line = 0;
    let from = "";
    for (const entry of entries) {
      const [head = "", changedFrom, owner, link] = entry.split(",");
      line += Number.parseInt(head.slice(1), RADIX);
      if (changedFrom) from = shared(changedFrom);
      const kind = REFERENCE_KINDS[head.charCodeAt(0) - FIRST_KIND] ?? "call";
      const reference: Reference = { name, kind, line, from };
      if (owner) reference.owner = shared(owner);
      if (link) reference.link = shared(link);
      references.push(reference);
    }
  }
  return references.sort((one, other) => one.line - other.line);
}

/** `section` starts and ends with a newline. */
function rowsOf(section: string, key: string | undefined): string[] {
  if (key === undefined) return section.split("\n").slice(1, -1);
  const start = `\n${key}\t`;
  const rows: string[] = [];
  for (let at = section.indexOf(start); at >= 0; at = section.indexOf(start, at + 1)) {
    rows.push(section.slice(at + 1, section.indexOf("\n", at + 1)));
  }
  return rows;
}
