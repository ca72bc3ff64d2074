import { createExtractor, type Extractor } from "../parse/source/extract.js";

let extractor: Promise<Extractor> | undefined;

/** The parser for files that the index does not hold. A thread loads it once, when the first of them needs it. */
export function loadExtractor(): Promise<Extractor> {
  extractor ??= createExtractor();
  return extractor;
}
