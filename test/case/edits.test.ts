import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { bytesOf } from "../../src/parse/diff/bytes.js";
import { replaceText } from "../../src/patch/edits.js";
import { BUILD, type Example, MEND, MESSAGE, openExample, RUN } from "../agent/example.js";
import { faultline } from "../support/command-line.js";
import { temporaryFolder } from "../support/repository.js";

const VARIANTS = `/* Licence. */
#include <stdio.h>
#ifdef FAST
#include <fast.h>
#endif

#ifdef FAST
int twice(int n) { return n << 1; }
#else
int twice(int n) { return n * 2; }
#endif

/**
 * count - counts up
 */

int count(int n)
{
	n++;
	n++;
	return n;
}

int unused(void)
{
	return 0;
}
`;

const LATIN = Buffer.from("/* Caf\xe9 */\nint cups = 1;\n/* From \xc5land */\n", "latin1");

let example: Example;
beforeAll(async () => {
  example = await openExample(({ commit, path }) => {
    symlinkSync("cache.h", join(path, "link.h"));
    commit("extra: add more", {
      "extra/variants.c": VARIANTS,
      "extra/windows.c": "int one(void)\r\n{\r\n\tint a = 1;\r\n\treturn a;\r\n}\r\n",
      "extra/old file.c": "int old;",
      "latin.c": LATIN,
      Makefile: "all:\n",
    });
  });
});

const replace = (old: string, text: string, more = {}) => ({
  action: "replace",
  path: "extra/variants.c",
  old,
  text,
  ...more,
});
const rewrite = (name: string, text: string, more = {}) => ({
  action: "rewrite",
  path: "extra/variants.c",
  name,
  text,
  ...more,
});

test("edits add up in several files, keep CRLF, and can be undone", async () => {
  const { edit, perform } = await example.openCase();
  await edit(replace("<stdio.h>\n", "<stdio.h>\n#include <stdlib.h>\n"));
  await edit(rewrite("twice", "```c\nint twice(int n) { return n + n; }\n```", { line: 11 }));
  await edit(replace("n++;", "n += 2;", { line: 21 }));
  await edit(rewrite("unused", ""));
  await edit(rewrite("one", "int one(void)\n{\n\tint a = 1;\n\treturn a == 1;\n}", { path: "extra/windows.c" }));
  await edit({ action: "add", path: "extra/new.h", text: "#define NEW 1" });
  await edit({ action: "delete", path: "extra/old file.c" });
  await edit({ action: "delete", path: "list.c" });
  expect((await edit({ action: "undo" })).diff).toContain("+void list_init");

  const { read, git } = example.apply((await perform("case-finish", MESSAGE)).patch);
  expect(git("show", "--format=", "--name-status")).toBe(
    "A\textra/new.h\nD\textra/old file.c\nM\textra/variants.c\nM\textra/windows.c",
  );
  expect(read("extra/windows.c")).toBe("int one(void)\r\n{\r\n\tint a = 1;\r\n\treturn a == 1;\r\n}\r\n");
  expect(read("extra/variants.c")).toBe(
    VARIANTS.replace("<stdio.h>\n", "<stdio.h>\n#include <stdlib.h>\n")
      .replace("n * 2", "n + n")
      .replace("n++;\n\treturn", "n += 2;\n\treturn")
      .replace(/\nint unused[\s\S]*/, ""),
  );
  expect(example.repository.git("status", "--porcelain", "--untracked-files=no")).toBe("");
});

test.each<[object, string]>([
  [rewrite("twice", "int twice(int n) { return 0; }"), "variants.c:8 (if "],
  [replace("n++;", ""), "occurs 2 times, as at lines 19, 20"],
  [replace("n--;", ""), "does not occur"],
  [replace("    n++;\n    return n;", ""), "tabs or spaces differ from line 20 on:\n\tn++;"],
  [replace("return 0;", "return 0;"), "changes nothing"],
  [replace("return 0;", "return 1; /* See commit 1234abcd5678. */"), "names 1234abcd5678, which is no commit"],
  [rewrite("drop_oldest", ""), "does not define drop_oldest. It is at cache.c:12"],
  [rewrite("unused", "int unused(void)\n{"), "braces do not balance"],
  [rewrite("unused", "21|int unused(void) {}"), "holds line numbers"],
  [rewrite("unused", "int unused(void)\n{\n\t/* ... */\n}"), "leaves code out"],
  [replace("all", "none", { path: "Makefile" }), "Only source files"],
  [replace("a", "b", { path: "../lru/cache.c" }), "no file"],
  [{ action: "add", path: "../outside.c", text: "int a;" }, "cannot be named"],
  [{ action: "add", path: "cache.c", text: "int a;" }, "exists"],
  [{ action: "add", path: "link.h", text: "int a;" }, "a folder or a link"],
  [{ action: "add", path: "cache.c/inner.c", text: "int a;" }, "cache.c is a file"],
  [{ action: "replace", path: "cache.c", text: "" }, "needs `old`"],
  [replace("Caf", "Bar", { path: "latin.c" }), "would lose the bytes"],
  [{ action: "undo" }, "no edit to undo"],
])("an unusable edit is refused with its reason, and leaves nothing: %j", async (input, reason) => {
  const { edit, perform } = await example.openCase();
  await expect(edit(input)).rejects.toThrow(reason);
  expect((await perform("case-diff")).diff).toBe("");
});

test("a patch beside Latin-1 text is validated, mailed and read from a file with its bytes", async () => {
  const { edit, perform } = await example.openCase({ build: BUILD, run: RUN });
  await edit(MEND);
  await edit(replace("/* Caf\ufffd */\nint cups = 1;", "/* Caf\ufffd */\nint cups = 2;", { path: "latin.c" }));
  expect((await perform("case-validate")).verdict).toBe("crash-gone");
  const applied = example.apply((await perform("case-finish", MESSAGE)).patch);
  expect(readFileSync(join(applied.path, "latin.c"), "latin1")).toBe(LATIN.toString("latin1").replace("1", "2"));

  const file = join(temporaryFolder(), "latin.patch");
  applied.git("format-patch", "-1", `--output=${file}`);
  const place = { home: example.home.home, cwd: example.repository.path };
  expect((await faultline(["validate", file, "--build", BUILD, "--run", RUN], place)).stdout).toMatch(/^crash-gone/);
});

test("replacing a line changes no byte of any other, whatever the file's endings and encoding", () => {
  const other = fc.tuple(fc.constantFrom("a", "", "\xe9", "\xfc", bytesOf("é")), fc.constantFrom("\n", "\r\n"));
  const lines = fc
    .array(
      other.map((parts) => parts.join("")),
      { maxLength: 4 },
    )
    .map((all) => all.join(""));
  fc.assert(
    fc.property(fc.constantFrom("", bytesOf("\ufeff")), lines, lines, (mark, head, tail) => {
      const file = `${mark}${head}old\n${tail}`;
      expect(replaceText(file, "old", "new", undefined).replace("new\r", "new")).toBe(file.replace("old", "new"));
    }),
    { seed: 15, numRuns: 300 },
  );
});

test("queries in a case see its edits as an index of the edited tree would", async () => {
  const { id, edit, perform } = await example.openCase();
  await edit(MEND);
  await edit({ action: "add", path: "a/first.c", text: "void early(void)\n{\n\ttable_remove(0, 0);\n}" });
  await edit({ action: "delete", path: "list.c" });
  await edit(replace("int old;", "int table_remove_count;", { path: "extra/old file.c" }));
  const applied = example.apply((await perform("case-finish", MESSAGE)).patch);
  await example.home.index(applied.path);

  const questions = [
    ["def", { name: "drop_oldest" }],
    ["def", { name: "list_init" }],
    ["callers", { name: "table_remove" }],
    ["callees", { name: "drop_oldest" }],
    ["refs", { name: "cache.count" }],
    ["refs", { name: "table_remove" }],
    ["grep", { pattern: "table_remove|list_init", context: 1, showFunction: true }],
    ["outline", { path: "cache.c" }],
    ["at", { location: "a/first.c:3" }],
    ["lines", { path: "cache.c", start: 15, end: 25 }],
  ] as const;
  for (const [name, input] of questions) {
    const inCase = await example.client.query(name, { ...input, case: id } as never);
    const indexed = await example.client.query(name, { ...input, repo: "copy" } as never);
    expect((inCase as { results: unknown }).results, name).toEqual((indexed as { results: unknown }).results);
  }
  expect((await example.client.query("blame", { location: "drop_oldest", case: id })).notes[0]).toContain(
    "without the case's edits",
  );
  await expect(example.client.query("def", { name: "main", case: id, rev: "main" })).rejects.toThrow(
    "its own revision",
  );
});
