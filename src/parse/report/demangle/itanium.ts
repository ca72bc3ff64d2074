import { Cursor } from "./cursor.js";

const ABBREVIATIONS: Record<string, string[]> = {
  St: ["std"],
  Sa: ["std", "allocator"],
  Sb: ["std", "basic_string"],
  Ss: ["std", "basic_string"],
  Si: ["std", "basic_istream"],
  So: ["std", "basic_ostream"],
  Sd: ["std", "basic_iostream"],
};
/** The codes in types and expressions that open a list ended by `E`. */
const OPENER = /[INXJF]|D[TtO]|L_?Z|Ul|cl(?=[\dLTf]|sr|dt)|(?:sr(?=\d)|il|tl)/y;
/** Substitutions, parameters, array sizes and literals, whose digits are not the length of a name. */
const NUMBERED =
  /[ST][0-9A-Z]*_|S[a-z]|A\d*_|Dv\d+_|fp\d*_|Ut\d*_|L(?:[a-z]|D[a-z]|S[0-9A-Z]*_)[0-9a-fn]*E|[CD][0-5]|\d*_(?=cl)/y;

const identifier = (cursor: Cursor): string => cursor.characters(Number(cursor.expect(/\d{1,4}/y)));

/** Skips one type or expression, since a frame is identified by its name alone. */
function skip(cursor: Cursor): void {
  if (cursor.take(NUMBERED)) return;
  if (cursor.take(OPENER)) cursor.list(() => skip(cursor));
  else if (cursor.take(/L(?=[N\d])/y)) {
    skip(cursor);
    cursor.expect(/n?\d+E/y);
  } else if (cursor.take(/(?=\d)/y) !== undefined) identifier(cursor);
  else cursor.expect(/D?\w/y);
}

function addPart(cursor: Cursor, parts: string[]): void {
  const abbreviation = ABBREVIATIONS[cursor.take(/S[tabsiod]/y) ?? ""];
  if (abbreviation) parts.push(...abbreviation);
  else if (cursor.take(/I/y)) cursor.list(() => skip(cursor));
  else if (cursor.take(/B/y)) identifier(cursor);
  else if (cursor.take(/C[1-5]/y)) parts.push(parts.at(-1) ?? "");
  else if (cursor.take(/D[0-5]/y)) parts.push(`~${parts.at(-1)}`);
  else if (cursor.take(/Ul/y)) {
    cursor.list(() => skip(cursor));
    cursor.expect(/\d*_/y);
    parts.push("{lambda}");
  } else if (cursor.take(/cv[PRK]*/y)) {
    skip(cursor);
    parts.push("operator");
  } else if (cursor.take(/[a-z][A-Za-z]/y)) parts.push("operator");
  else {
    cursor.take(/L/y);
    parts.push(identifier(cursor).replace(/^_GLOBAL__N.*/, "(anonymous namespace)"));
  }
}

function readName(cursor: Cursor): string[] {
  if (cursor.take(/Z/y)) {
    const outer = readName(cursor);
    cursor.list(() => skip(cursor));
    return [...outer, ...readName(cursor)];
  }
  const parts: string[] = cursor.take(/St/y) ? ["std"] : [];
  if (cursor.take(/N[rVK]*[RO]?/y)) cursor.list(() => addPart(cursor, parts));
  else addPart(cursor, parts);
  return parts;
}

/** The scopes and name of a C++ function, from what follows `_Z`. A thunk is named after the function that it calls. */
export function demangleItanium(symbol: string): string[] | undefined {
  const cursor = new Cursor(symbol);
  cursor.take(/Thn?\d+_|Tvn?\d+_n?\d+_|GTt/y);
  const parts = readName(cursor);
  return cursor.failed || parts.length === 0 ? undefined : parts;
}
