import { normalizeTokens, Prism, type Token } from "prism-react-renderer";

const LANGUAGES: [RegExp, string][] = [
  [/\.(c|h|S|dtsi?)$/, "c"],
  [/\.(cc|cpp|cxx|hpp)$/, "cpp"],
  [/\.rs$/, "rust"],
  [/\.py$/, "python"],
];

/** Text longer than this is not highlighted, since that would stall the page. */
const LONGEST_TEXT = 400_000;

/** Each line's tokens, in the language that the path suggests. */
export function highlight(text: string, path: string): Token[][] {
  const grammar = Prism.languages[LANGUAGES.find(([pattern]) => pattern.test(path))?.[1] ?? ""];
  // Strip CRs, since the library would break lines at a lone CR and so shift the line numbers.
  const source = text.replaceAll("\r", "");
  const lines = normalizeTokens(grammar && source.length < LONGEST_TEXT ? Prism.tokenize(source, grammar) : [source]);
  return lines.map((tokens) => tokens.filter((token) => !token.empty));
}
