import { Cursor } from "./cursor.js";

const LONGEST_PATH = 1000;
const BASE_62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const NUMBER = /[0-9a-zA-Z]*_/y;
const DISAMBIGUATOR = /s[0-9a-zA-Z]*_/y;
const LIFETIME = /L[0-9a-zA-Z]*_/y;
const BINDER = /G[0-9a-zA-Z]*_/y;
/** The basic types, indexed by their letter from `a`. */
const BASIC_TYPES =
  "i8 bool char f64 str f32 - u8 isize usize - i32 u32 i128 u128 _ - - i16 u16 () ... - i64 u64 !".split(" ");
const POINTERS: Record<string, string> = { R: "&", Q: "&mut ", P: "*const ", O: "*mut " };
const LEGACY_ESCAPES: Record<string, string> = {
  SP: "@",
  BP: "*",
  RF: "&",
  LT: "<",
  GT: ">",
  LP: "(",
  RP: ")",
  C: ",",
};

function identifier(cursor: Cursor): string {
  cursor.take(DISAMBIGUATOR);
  cursor.take(/u/y);
  const length = Number(cursor.expect(/0|\d{1,4}/y));
  cursor.take(/_/y);
  return cursor.characters(length);
}

/** Reads again what lies at an earlier place of the symbol. */
function backReference(cursor: Cursor): string {
  const digits = [...cursor.expect(NUMBER).slice(0, -1)];
  const next = cursor.at;
  cursor.at = digits.length === 0 ? 0 : digits.reduce((sum, digit) => sum * 62 + BASE_62.indexOf(digit), 0) + 1;
  cursor.failed ||= cursor.at >= next;
  const found = read(cursor);
  cursor.at = next;
  return found;
}

function skipArgument(cursor: Cursor): void {
  if (!cursor.take(LIFETIME) && !cursor.take(/K(?:p|B[0-9a-zA-Z]*_|[a-z]n?[0-9a-f]*_)/y)) read(cursor);
}

function readTraitObject(cursor: Cursor): string {
  cursor.take(BINDER);
  const [first] = cursor.list(() => {
    const trait = read(cursor);
    while (cursor.take(/p/y)) {
      identifier(cursor);
      skipArgument(cursor);
    }
    return trait;
  });
  cursor.expect(LIFETIME);
  return `dyn ${first}`;
}

/** A path or a type, without generic arguments. */
function read(cursor: Cursor): string {
  const tag = cursor.expect(/[A-Za-z]/y);
  switch (tag) {
    case "B":
      return backReference(cursor);
    case "C":
      return identifier(cursor);
    case "N": {
      const namespace = cursor.expect(/[A-Za-z]/y);
      const [outer, name] = [read(cursor), identifier(cursor)];
      if (namespace === "C") return `${outer}::{closure}`;
      return namespace === "S" || name === "" ? outer : `${outer}::${name}`;
    }
    case "M":
    case "X":
    case "Y": {
      cursor.take(DISAMBIGUATOR);
      if (tag !== "Y") read(cursor);
      return tag === "M" ? `<${read(cursor)}>` : `<${read(cursor)} as ${read(cursor)}>`;
    }
    case "I": {
      const path = read(cursor);
      cursor.list(() => skipArgument(cursor));
      return path;
    }
    case "A":
    case "S": {
      const element = read(cursor);
      if (tag === "A") cursor.expect(/p|[A-Za-z][0-9a-zA-Z]*_/y);
      return `[${element}]`;
    }
    case "T":
      return `(${cursor.list(() => read(cursor)).join(", ")})`;
    case "D":
      return readTraitObject(cursor);
    case "F":
      cursor.take(/(?:G[0-9a-zA-Z]*_)?U?(?:KC)?/y);
      if (cursor.take(/K/y)) identifier(cursor);
      cursor.list(() => read(cursor));
      read(cursor);
      return "fn";
    default: {
      if (POINTERS[tag]) cursor.take(LIFETIME);
      const type = POINTERS[tag] ? POINTERS[tag] + read(cursor) : BASIC_TYPES[tag.charCodeAt(0) - 97];
      cursor.failed ||= type === undefined;
      return type ?? "";
    }
  }
}

/** The path of a function in the v0 scheme, from what follows `_R`. */
export function demangleRust(symbol: string): string | undefined {
  const cursor = new Cursor(symbol);
  const path = read(cursor);
  return cursor.failed || path.length > LONGEST_PATH ? undefined : path;
}

/** Unescapes a path component of Rust's legacy mangling, which uses C++'s scheme and writes punctuation as `$LT$`. */
export function unescapeLegacy(part: string): string {
  return part
    .replace(/^_(?=\$)/, "")
    .replaceAll("..", "::")
    .replace(/\$(?:u([0-9a-f]{2})|([A-Z]{1,2}))\$/g, (whole, code?: string, name?: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (LEGACY_ESCAPES[name ?? ""] ?? whole),
    );
}
