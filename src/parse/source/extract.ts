import type { Language, SourceFacts } from "../../contract/source-facts.js";

/** Part of the key of stored facts: raise it whenever the same text would give other facts. */
export const EXTRACTOR_VERSION = 1;

const LANGUAGES: readonly [RegExp, Language][] = [
  [/\.(c|h|inc|c_shipped|h_shipped)$/, "c"],
  [/\.[Ss]$/, "assembly"],
  [/(^|\/)Kconfig([.-][\w.-]+)?$/, "kconfig"],
  [/\.rs$/, "rust"],
];

export function languageOf(path: string): Language {
  return LANGUAGES.find(([pattern]) => pattern.test(path))?.[1] ?? "text";
}

export type Extractor = (text: string, language: Language) => SourceFacts;

export async function createExtractor(): Promise<Extractor> {
  return () => ({ definitions: [], references: [], unparsed: 0 });
}
