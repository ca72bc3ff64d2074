import type { Definition, Language, SourceFacts } from "../../contract/source-facts.js";
import { assemblyFacts } from "./assembly.js";
import { cFacts } from "./c/c-facts.js";
import type { MacroLookup } from "./c/expansion.js";
import { loadGrammar } from "./c/grammar.js";
import { createShapeReader } from "./c/phrase.js";
import { kconfigFacts } from "./kconfig.js";
import { rustFacts } from "./rust.js";

/** Part of the key of stored facts: raise it whenever the same text would give other facts. */
export const EXTRACTOR_VERSION = 3;

const LANGUAGES: readonly [RegExp, Language][] = [
  [/\.(c|h|inc|c_shipped|h_shipped)$/, "c"],
  [/\.(cc|cpp|cxx|c\+\+|C|hh|hpp|hxx|h\+\+|ipp|tcc|inl)$/, "c++"],
  [/\.[Ss]$/, "assembly"],
  [/(^|\/)Kconfig([.-][\w.-]+)?$/, "kconfig"],
  [/\.rs$/, "rust"],
];

export function languageOf(path: string): Language {
  return LANGUAGES.find(([pattern]) => pattern.test(path))?.[1] ?? "text";
}

export type Extractor = (text: string, language: Language) => SourceFacts;

export async function createExtractor(): Promise<Extractor> {
  const read = createShapeReader(await loadGrammar());
  const extractors: Record<Language, (text: string) => SourceFacts> = {
    c: (text) => cFacts(text, read),
    "c++": (text) => cFacts(text, read, { isCpp: true }),
    assembly: assemblyFacts,
    kconfig: kconfigFacts,
    rust: rustFacts,
    text: () => ({ definitions: [], references: [], unparsed: 0 }),
  };
  return (text, language) => extractors[language](text);
}

/** The definitions in a piece of C, given the macros that other files define. */
export type Expander = (text: string, macros: MacroLookup) => Definition[];

export async function createExpander(): Promise<Expander> {
  const read = createShapeReader(await loadGrammar());
  return (text, macros) => cFacts(text, read, { outside: macros }).definitions;
}
