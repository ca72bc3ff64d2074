import { createExtractor, type Extractor } from "../parse/source/extract.js";

let extractor: Promise<Extractor> | undefined;

/** The parser for files that are not in the index. Each thread loads it once, on first use. */
export function loadExtractor(): Promise<Extractor> {
  extractor ??= createExtractor();
  return extractor;
}
