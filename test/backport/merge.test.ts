import fc from "fast-check";
import { expect, test } from "vitest";
import { createExtractor } from "../../src/parse/source/extract.js";
import { mergeFile, withHunks } from "../../src/patch/merge/merge-file.js";
import { Source, tokensOf } from "../../src/patch/merge/source.js";
import { localsOf } from "../../src/patch/merge/usage.js";

const extract = await createExtractor();

/** The merged file, or null for a conflict. */
async function merge(base: string, theirs: string, ours: string) {
  const [old, now, own] = [base, theirs, ours].map((text) => new Source("a.c", text, extract));
  const outcomes = await mergeFile(old!, now!, own, { findMoved: async () => undefined, lack: async () => true });
  return outcomes.every(({ placements }) => placements) ? withHunks(own!, outcomes) : null;
}

const named = (name: string, ...lines: string[]) =>
  `int ${name}(int n)\n{\n${lines.map((line) => `\t${line}\n`).join("")}}\n`;
const f = (...lines: string[]) => named("f", ...lines);
const TAIL = ["lock(&table);", "put(table, n);", "unlock(&table);"];

const CASES: Record<string, [base: string, theirs: string, ours: string, merged: string | null]> = {
  "a neighbouring line differs": [
    f("a(n);", "b(n);"),
    f("a(n);", "b(n + 1);"),
    f("old();", "b(n);"),
    f("old();", "b(n + 1);"),
  ],
  "one line differs in other tokens": [
    f("copy(to, from, n);"),
    f("copy(to, from, n - 1);"),
    f("bcopy(to, from, n);"),
    f("bcopy(to, from, n - 1);"),
  ],
  "both changed one token": [f("wait(n, 1);"), f("wait(n, 2);"), f("wait(n, 3);"), null],
  "functions stand in another order": [
    `${f(...TAIL)}\n${named("g", ...TAIL)}`,
    `${f(...TAIL, "wake();")}\n${named("g", ...TAIL)}`,
    `${named("g", ...TAIL)}\n${f(...TAIL)}`,
    `${named("g", ...TAIL)}\n${f(...TAIL, "wake();")}`,
  ],
  "a function has another name": [
    f(...TAIL),
    f(...TAIL, "wake();"),
    named("old", ...TAIL),
    named("old", ...TAIL, "wake();"),
  ],
  "a twin of an absent function is left alone": [
    `${f(...TAIL)}\n${named("g", ...TAIL)}`,
    `${f(...TAIL, "wake();")}\n${named("g", ...TAIL)}`,
    named("g", ...TAIL),
    named("g", ...TAIL),
  ],
  "both put a statement in one place": [
    f("a(n);", "b(n);"),
    f("a(n);", "check();", "b(n);"),
    f("a(n);", "unlock();", "b(n);"),
    null,
  ],
  "both added an include": [
    "#include <a.h>\n\nint x;\n",
    "#include <a.h>\n#include <c.h>\n\nint x;\n",
    "#include <a.h>\n#include <b.h>\n\nint x;\n",
    "#include <a.h>\n#include <b.h>\n#include <c.h>\n\nint x;\n",
  ],
  "the branch's else has no braces": [
    f("if (n)", "\ta(n);", "else {", "\tb(n);", "}"),
    f("if (n)", "\ta(n);", "else {", "\tcheck(n);", "\tb(n);", "}"),
    f("if (n)", "\ta(n);", "else", "\tb(n);"),
    null,
  ],
  "one statement becomes two, where the branch has no braces": [
    f("if (n) {", "\tb(n);", "}", "c(n);"),
    f("if (n) {", "\tb(n), 1; check(n);", "}", "c(n);"),
    f("if (n)", "\tb(n);", "c(n);"),
    null,
  ],
  "the branch's list of arguments ends sooner": [
    'PARAMS(net,\n\tMAIN "=1"\n\tPOST "=2"\n\tHEAD "=3");\n',
    'PARAMS(net,\n\tMAIN "=1"\n\tPOST "=2"\n\tDROP "=4"\n\tHEAD "=3");\n',
    'PARAMS(net,\n\tMAIN "=1"\n\tPOST "=2");\n',
    null,
  ],
  "new lines lie in a block that the branch lacks": [
    f("a(n);", "if (fast) {", "\tb(n);", "\tc(n);", "}", "d(n);"),
    f("a(n);", "if (fast) {", "\tb(n);", "\treturn 0;", "\tc(n);", "}", "d(n);"),
    f("a(n);", "d(n);"),
    null,
  ],
  "a moved line differs": [
    f("log_line(dev, n);", ...TAIL),
    f(...TAIL, "log_line(dev, n);"),
    f("log(dev, n);", ...TAIL),
    null,
  ],
  "the changed line is elsewhere in the function": [
    f("if (cached(n)) goto out;", ...TAIL),
    f("if (cached(n)) goto done;", ...TAIL),
    f(...TAIL, "if (cached(n)) goto out;"),
    null,
  ],
  "a comment that the branch lacks": [
    f("/* Slow. */", "a(n);", "b(n);"),
    f("/* Fast. */", "a(n);", "b(0);"),
    f("a(n);", "b(n);"),
    f("a(n);", "b(0);"),
  ],
  "the branch's code is less deep": [
    f("while (n) {", "\ta(n);", "\tb(n);", "}"),
    f("while (n) {", "\ta(n);", "\tif (n)", "\t\tc(n);", "\tb(n);", "}"),
    f("a(n);", "b(n);"),
    f("a(n);", "if (n)", "\tc(n);", "b(n);"),
  ],
  "the branch has CRLF": [
    f("a(n);"),
    f("a(n);", "b(n);"),
    f("a(n);").replaceAll("\n", "\r\n"),
    f("a(n);", "b(n);").replaceAll("\n", "\r\n"),
  ],
  "the branch's last line has no end": ["int a;\n", "int a;\nint b;\n", "int a;", "int a;\nint b;\n"],
};

test.each(Object.entries(CASES))("%s", async (_, [base, theirs, ours, merged]) => {
  expect(await merge(base, theirs, ours)).toBe(merged);
});

test("onto upstream's own file, any change comes out to the byte", async () => {
  const line = fc.constantFrom(
    "int f(void)\n",
    "{\n",
    "}\n",
    "\n",
    "\ta();\n",
    "  a();\n",
    "\tb(1);\r\n",
    "/* \xe9\n",
    " */\n",
    "#if X\n",
    "#endif\n",
  );
  const file = fc
    .tuple(fc.array(line, { maxLength: 14 }), fc.constantFrom("", "int z;"))
    .map(([lines, last]) => lines.join("") + last);
  await fc.assert(
    fc.asyncProperty(file, file, async (base, theirs) => {
      expect(await merge(base, theirs, base)).toBe(theirs);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("a function's locals are told from what it only uses", () => {
  const source =
    "int f(struct a *p, int n[]) { int i = g(x, y), *j, k[2] = { u, v }; a = b * c; for (size_t m = 0; ;) h(d * e); out: return w; }";
  expect([...localsOf(tokensOf(source))]).toEqual(["p", "n", "i", "j", "k", "m", "out"]);
});
