import type { Place } from "./grammar.js";
import type { Phrase, ShapeReader } from "./phrase.js";
import type { Reading } from "./reading.js";
import { Code, isAmong, STORAGE_CLASSES, TYPE_KEYWORDS } from "./token-codes.js";
import { looksLikeMacro } from "./words.js";

const MAX_SUSPECTS = 12;
/** The token codes that can precede an annotation, and those that can follow one. */
const BEFORE_ANNOTATION = `${Code.name}${Code.builtinType})]}`;
const AFTER_ANNOTATION = Code.name + TYPE_KEYWORDS + STORAGE_CLASSES;

/**
 * Reads a declaration that may hold annotations that no table lists, such as `static int __foo_init probe(void)`.
 * If it does not parse, words that look like macros are left out by trial until it does.
 */
export function readDeclaration(read: ShapeReader, phrase: Phrase, place: Place): { phrase: Phrase; reading: Reading } {
  const reading = read(phrase.shape, place);
  if (!reading.failed) return { phrase, reading };
  for (const ranges of trials(phrase)) {
    const shorter = phrase.without((token) => ranges.some(([first, last]) => token >= first && token <= last));
    const retried = read(shorter.shape, place);
    if (!retried.failed && retried.declared.length > 0) return { phrase: shorter, reading: retried };
  }
  return { phrase, reading };
}

type Range = [first: number, last: number];

function trials(phrase: Phrase): Range[][] {
  const { shape, tokens } = phrase;
  const words: Range[] = [];
  const calls: Range[] = [];
  const end = shape.includes("=") ? shape.indexOf("=") : shape.length;
  for (let index = 0; index < end && words.length + calls.length < MAX_SUSPECTS; index++) {
    if (shape[index] !== Code.name || !looksLikeMacro(phrase.name(index))) continue;
    const token = phrase.token(index);
    const [before, after] = [shape[index - 1], shape[index + 1]];
    if (after === "(") calls.push([token, tokens.close(token + 1)]);
    else if (isAmong(before, BEFORE_ANNOTATION) || isAmong(after, AFTER_ANNOTATION)) words.push([token, token]);
  }
  return [
    ...words.map((word) => [word]),
    ...calls.map((call) => [call]),
    words,
    ...calls.map((call) => [...words, call]),
  ];
}
