/**
 * Each token has a one-character code, and a run of codes is a *shape*: `p->len = f(n, 4);` is `x.x=x(x,0);`.
 * Tokens that the grammar treats alike share a code, so that many statements share a shape and it is parsed once.
 * A bracket, and each of `, ; : ? = * &`, is its own code.
 */
export const Code = {
  name: "x",
  /** A name pasted with `##`, which is not known until the macro is used. */
  pasted: "p",
  /** A number or a character. */
  number: "0",
  /** Adjacent strings, with any macros among them. */
  string: '"',
  /** A run of words such as `unsigned long`, or `typeof(...)`. */
  builtinType: "i",
  struct: "r",
  union: "u",
  enum: "e",
  static: "S",
  extern: "E",
  typedef: "T",
  return: "R",
  sizeof: "z",
  /** `if`, `while` and `switch`, which a condition follows. */
  conditional: "f",
  for: "o",
  /** `do`, `else`, `break` and `continue`, which take no operand. */
  bareKeyword: "d",
  case: "c",
  goto: "g",
  /** `.` and `->`. */
  member: ".",
  /** `+=` and its like. */
  compoundAssignment: "%",
  /** `++` and `--`. */
  increment: "^",
  /** An operator that is only binary, such as `<` or `&&`. */
  binary: "|",
  /** `+` and `-`. */
  sign: "-",
  /** `!` and `~`. */
  not: "!",
  ellipsis: "~",
} as const;

/* Sets of codes, each a string to search with `isAmong` or to put in a pattern's brackets. */
export const NAMES = Code.name + Code.pasted;
export const RECORD_KEYWORDS = Code.struct + Code.union + Code.enum;
export const TYPE_KEYWORDS = Code.builtinType + RECORD_KEYWORDS;
export const STORAGE_CLASSES = Code.static + Code.extern + Code.typedef;
export const CONTROL_KEYWORDS = Code.conditional + Code.for + Code.bareKeyword + Code.return;

export const isAmong = (code: string | undefined, codes: string): boolean => code !== undefined && codes.includes(code);

/** A regular expression over shapes, written with the codes' names in it. */
export function shapePattern(parts: TemplateStringsArray, ...codes: string[]): RegExp {
  return new RegExp(String.raw(parts, ...codes));
}

/** What tree-sitter is given for a code that is not C as it stands. */
export const SPELLINGS: Readonly<Record<string, string>> = {
  [Code.pasted]: "x",
  [Code.string]: "0",
  [Code.builtinType]: "int",
  [Code.struct]: "struct",
  [Code.union]: "union",
  [Code.enum]: "enum",
  [Code.static]: "static",
  [Code.extern]: "extern",
  [Code.typedef]: "typedef",
  [Code.return]: "return",
  [Code.sizeof]: "sizeof",
  [Code.compoundAssignment]: "+=",
  [Code.increment]: "++",
  [Code.ellipsis]: "...",
};
