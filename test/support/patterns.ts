import fc from "fast-check";

const WORDS = [
  "kfree",
  "skb",
  "KFREE",
  "free",
  "sk",
  "a",
  "ab",
  "_",
  "0x10",
  "42",
  "naïve",
  "NAÏVE",
  "日本語",
  "->",
  "(",
  ");",
];

const word = fc.constantFrom(...WORDS);
const line = fc
  .array(fc.oneof(word, word, fc.constantFrom(" ", "\t")), { minLength: 1, maxLength: 6 })
  .map((parts) => parts.join(""));
export const texts = fc.array(line, { minLength: 1, maxLength: 8, size: "max" }).map((lines) => lines.join("\n"));

const literal = word.map((text) => text.replace(/[()]/g, "\\$&"));
const set = fc.constantFrom(
  ".",
  "\\w",
  "\\W",
  "\\d",
  "\\s",
  "\\S",
  "[a-f]",
  "[^a-z]",
  "[ks]",
  "[ïx]",
  "[[:digit:]_]",
  "[^\\W\\d]",
  "\\x6b",
);
const count = fc.constantFrom("*", "+", "?", "{2}", "{1,3}", "{2,}", "+?");

const { sequence } = fc.letrec((tie) => {
  const group = fc.array(tie("sequence"), { minLength: 1, maxLength: 3 }).map((options) => `(${options.join("|")})`);
  const repeated = fc.tuple(fc.oneof(literal, set), count).map((parts) => parts.join(""));
  const optional = fc.tuple(group, fc.constantFrom("", "", "?", "{2}")).map((parts) => parts.join(""));
  return {
    item: fc.oneof({ maxDepth: 2, depthIdentifier: "pattern" }, literal, literal, literal, set, repeated, optional),
    sequence: fc.array(tie("item"), { minLength: 1, maxLength: 3 }).map((items) => items.join("")),
  };
});

/** Patterns that mean the same in RE2 and PCRE, over the words of `texts`. */
export const patterns = fc
  .tuple(fc.constantFrom("", "", "^", "\\b"), sequence, fc.constantFrom("", "", "$", "\\b"))
  .map((parts) => parts.join(""));
