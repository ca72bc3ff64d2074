/** A string or a character of C. A lone apostrophe, as in assembly or in prose under `#if 0`, starts neither. */
export const LITERAL = String.raw`"(?:[^"\\\n]|\\\r\n|\\[^\r])*"|'(?:[^'\\\n]|\\.\w{0,8})'`;

/** Literals are matched too, so that the `//` in a string is not taken for a comment. */
const LITERAL_OR_COMMENT = new RegExp(String.raw`${LITERAL}|/\*[\s\S]*?(?:\*/|$)|//.*`, "g");

type Replacer = (text: string) => string;

/** Replaces each comment, and each literal if asked. A comment that is never closed runs to the end of the text. */
export function replaceComments(text: string, comment: Replacer, literal?: Replacer): string {
  return text.replace(LITERAL_OR_COMMENT, (found) => (found[0] === "/" ? comment(found) : (literal?.(found) ?? found)));
}

export const lineFeedsOf: Replacer = (text) => text.replace(/[^\n]+/g, "");

/** Each comment becomes a space. Every line keeps its number. */
export const withoutComments: Replacer = (text) => replaceComments(text, (comment) => ` ${lineFeedsOf(comment)}`);

const spaces: Replacer = (text) => text.replace(/[^\n]/g, " ");

/** Comments and literals become spaces. Every character keeps its offset. */
export const blankCommentsAndLiterals: Replacer = (text) => replaceComments(text, spaces, spaces);

/** Whether a piece of a file closes each comment that it opens, and no other. */
export function hasWholeComments(text: string): boolean {
  const keepUnclosed: Replacer = (comment) => (/^\/\/|^\/\*[\s\S]*\*\/$/.test(comment) ? "" : comment);
  return !/\/\*|\*\//.test(replaceComments(text, keepUnclosed, () => ""));
}
