import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Definition, Language, Reference } from "../../src/contract/source-facts.js";
import {
  decodeDefinitions,
  decodeReferences,
  definitionKey,
  encodeFacts,
  referenceKey,
} from "../../src/data/index/fact-codec.js";
import { createExtractor, languageOf } from "../../src/parse/source/extract.js";
import { REFERENCE_CASES } from "../fixtures/reference-cases.js";
import { DEFINITION_CASES, type SourceCase } from "../fixtures/source-cases.js";

const extract = await createExtractor();

function showDefinition({ kind, name, startLine, endLine, linkage, parent, type, condition, madeBy }: Definition) {
  const lines = endLine > startLine ? `${startLine}-${endLine}` : startLine;
  const remarks = [linkage, parent && `in ${parent}`, type && `of ${type}`, madeBy && `by ${madeBy}`];
  return [lines, kind, name, ...remarks, condition && `if ${condition}`].filter(Boolean).join(" ");
}

function showReference({ line, from, kind, name, owner, link }: Reference) {
  return [line, `${from}:`, kind, name, link, owner && `of ${owner}`].filter(Boolean).join(" ");
}

/** Each case must read the same with CRLF, a byte-order mark, or no final newline. */
function check({ source, language = "c", expected }: SourceCase, show: (text: string, language: Language) => string[]) {
  const clean = `${source.slice(1)}\n`;
  for (const text of [clean, `\ufeff${clean.replaceAll("\n", "\r\n")}`, clean.trimEnd()]) {
    expect(show(text, language)).toEqual(expected);
  }
}

test.each(Object.entries(DEFINITION_CASES))("defines: %s", (_, sourceCase) => {
  check(sourceCase, (text, language) => extract(text, language).definitions.map(showDefinition));
});

test.each(Object.entries(REFERENCE_CASES))("refers: %s", (_, sourceCase) => {
  check(sourceCase, (text, language) =>
    extract(text, language)
      .references.filter(({ kind }) => kind !== "holds" && (sourceCase.members || !/read|write/.test(kind)))
      .map(showReference),
  );
});

test("tells languages by their paths", () => {
  const paths = ["a.c", "a.h", "entry.S", "fs/Kconfig", "lib/Kconfig.debug", "a.rs", "Makefile", "kconfig.rst"];
  expect(paths.map(languageOf)).toEqual(["c", "c", "assembly", "kconfig", "kconfig", "rust", "text", "text"]);
});

test("counts what it cannot read, and goes on", () => {
  const { definitions, unparsed } = extract("int = = 3;\nint after(void) { return 0; }\n", "c");
  expect([unparsed, definitions.map(({ name }) => name)]).toEqual([1, ["after"]]);
});

describe("on damaged input", () => {
  const cases = [...Object.values(DEFINITION_CASES), ...Object.values(REFERENCE_CASES)];
  const pieces = cases.flatMap(({ source }) => source.match(/[^ \n]+[ \n]*/g) ?? []);

  test("facts stay ordered, within the file, and survive their encoding", () => {
    const language = fc.constantFrom<Language>("c", "c", "c", "c++", "c++", "assembly", "kconfig", "rust");
    const mangled = fc
      .tuple(
        fc.constantFrom(...cases),
        fc.nat(200),
        fc.nat(20),
        fc.array(fc.constantFrom(...pieces), { maxLength: 12 }),
      )
      .map(([{ source }, at, cut, added]) => source.slice(0, at) + added.join("") + source.slice(at + cut));
    fc.assert(
      fc.property(mangled, language, (text, language) => {
        const { definitions, references } = extract(text, language);
        const lineCount = text.split("\n").length;
        for (const lines of [definitions.map(({ startLine }) => startLine), references.map(({ line }) => line)]) {
          expect(lines).toEqual(lines.toSorted((a, b) => a - b));
          expect(lines.filter((line) => !(line >= 1 && line <= lineCount))).toEqual([]);
        }
        expect(definitions.filter(({ startLine, endLine }) => endLine < startLine || endLine > lineCount)).toEqual([]);

        const encoded = encodeFacts(definitions, references);
        expect(decodeDefinitions(encoded)).toEqual(definitions);
        for (const key of definitions.map(definitionKey)) {
          expect(decodeDefinitions(encoded, key)).toEqual(definitions.filter((one) => definitionKey(one) === key));
        }
        for (const key of references.map(referenceKey)) {
          expect(decodeReferences(encoded, key)).toEqual(references.filter((one) => referenceKey(one) === key));
        }
      }),
      { seed: 3, numRuns: 500 },
    );
  });

  test.each([
    ["parentheses", `int f(void) { return ${"(".repeat(50_000)}1${")".repeat(50_000)}; }`],
    ["calls", `int f(void) { ${"g(;".repeat(5000)}${")".repeat(5000)}; }`],
    ["initializers", `int t[] = ${"{".repeat(50_000)}x${"}".repeat(50_000)};`],
    ["namespaces", `${"namespace n { class c {".repeat(5000)}${"};}".repeat(5000)}`],
    ["structs", `${"struct s {".repeat(5000)}${"};".repeat(5000)}`],
    ["conditions", `${"#if A\n".repeat(20_000)}${"#endif\n".repeat(20_000)}`],
    ["macros that use themselves", "#define M(x) M(x##a) M(x##b) M(x##c) M(x##d) M(x##e) M(x##f)\nM(a);"],
  ])("runaway %s end, and the next function is still found", (_, text) => {
    const { definitions } = extract(`${text}\nint after(void) { return 0; }\n`, "c");
    expect(definitions.at(-1)?.name).toBe("after");
  });
});
