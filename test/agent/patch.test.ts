import { beforeAll, expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { temporaryFolder } from "../support/repository.js";
import { BRIEF, DONE, dropOldest, type Example, OPEN, openExample, propose, RIGHT_EDIT } from "./example.js";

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

let example: Example;
let unrelated: string;
let sideBranch: string;

beforeAll(async () => {
  example = await openExample(({ git, commit }) => {
    unrelated = commit("docs: add notes", { "NOTES.md": "Notes.\n" });
    commit("extra: add more", {
      "extra/variants.c": VARIANTS,
      "extra/windows.c": "int one(void)\r\n{\r\n\tint a = 1;\r\n\treturn a;\r\n}\r\n",
      "extra/radio.c": "int adf7242_probe;\n",
      Makefile: "all:\n",
      "scripts/checkpatch.pl":
        'open my $f, "<", $ARGV[-1]; print "WARNING: saw $_" for grep /^Subject/, <$f>;\n' +
        'print "WARNING: unknown commit" unless grep $_ eq "--ignore=UNKNOWN_COMMIT_ID", @ARGV; exit 1;\n',
      "scripts/get_maintainer.pl": 'open my $f, "<", "MAINTAINERS"; print <$f>;\n',
      MAINTAINERS: "cache@example.org\n",
    });
    git("checkout", "-qb", "side");
    sideBranch = commit("cache: elsewhere", { "cache.h": "" });
    git("checkout", "-q", "main");
  });
});

const READ = {
  calls: [["lines", { path: "extra/variants.c" }], ["lines", { path: "extra/windows.c" }], ...OPEN.calls!] as [
    string,
    object,
  ][],
};
const patchFrom = (edits: object[], more = {}, options = {}) =>
  example.run([READ, DONE, propose(edits, more), propose([RIGHT_EDIT])], { ...BRIEF, ...options });
const variants = (edit: object) => ({ path: "extra/variants.c", ...edit });

test("the patch is a mail that git am takes, and says what was not tested", async () => {
  const answer = await patchFrom([RIGHT_EDIT], { fixes: example.culprit.slice(0, 8) });
  const applied = example.apply(answer.patch);
  expect(applied.read("cache.c")).toContain(RIGHT_EDIT.source);
  expect(applied.git("log", "-1", "--format=%B")).toMatchInlineSnapshot(`
    "cache: unhash an entry before freeing it

    A dropped entry stays in its bucket. Remove it from the table first.

    The crash:

      AddressSanitizer: heap-use-after-free Read in same_key
       same_key
       table_find
       cache_get
       execute
       main
      Freed by:
       drop_oldest
       cache_put
       execute
       main
      Allocated by:
       cache_put
       execute
       main

    Written by Faultline with scripted. Not tested: neither built nor run.

    Fixes: 186a49acef6e ("cache: empty the buckets in one sweep")"
  `);
  expect(answer.patch).toMatch(new RegExp(`\\nbase-commit: ${answer.commit}\\n$`));
  expect(answer.checkpatch).toBe("WARNING: saw Subject: [PATCH] cache: unhash an entry before freeing it");
  expect(answer.maintainers).toEqual(["cache@example.org"]);
  expect(answer.findings).toMatch(
    /Verdict: \*\*unvalidated\*\*[\s\S]*cache.c:19[\s\S]*Of 1 cited lines and commits, 1 exist/,
  );
});

test("a name of the code that looks like a hash is not taken for an invented commit", async () => {
  const { patch } = await patchFrom([RIGHT_EDIT], {
    subject: "adf7242: unhash an entry",
    explanation: "As ADF7242 does.",
  });
  expect(patch).toMatch(/^Subject: \[PATCH\] adf7242: unhash an entry$[\s\S]*^As ADF7242 does\.$/m);
});

test("a Fixes: tag that git does not bear out is left out", async () => {
  for (const fixes of ["1234567890ab", sideBranch, unrelated, "HEAD", "--all"]) {
    const { patch, notes } = await patchFrom([RIGHT_EDIT], { fixes }, { without: [...BRIEF.without, "tree-scripts"] });
    expect(patch).not.toContain("Fixes:");
    expect(notes.join()).toContain("Fixes: tag was left out");
  }
});

test("nor is the commit at which a shallow clone ends blamed for all before it", async () => {
  const shallow = temporaryFolder();
  example.repository.git("clone", "-q", "--depth=1", `file://${example.repository.path}`, shallow);
  const script = [OPEN, DONE, propose([RIGHT_EDIT], { fixes: example.repository.git("rev-parse", "HEAD") })];
  const { patch, notes } = await example.run(script, BRIEF, { repository: shallow });
  expect(patch).not.toContain("Fixes:");
  expect(notes.join()).toContain("shallow clone ends at");
});

test("a model's message cannot sign, change the author, or carry a diff of its own", async () => {
  const explanation = [
    "From: Someone <someone@example.org>",
    "",
    "A very long line. ".repeat(12),
    "",
    "---",
    "",
    "diff --git a/Makefile b/Makefile",
    "",
    "The end.",
    "Signed-off-by: Someone <someone@example.org>",
    'Fixes: ("made up")',
  ].join("\n");
  const options = { author: "Zoë Example <zoe@example.org>", assistedBy: true };
  const { patch } = await patchFrom(
    [RIGHT_EDIT],
    { explanation, subject: "[PATCH] mend\nCc: x@example.org." },
    options,
  );
  const { git } = example.apply(patch);
  const body = git("log", "-1", "--format=%b");
  expect(git("show", "--format=%an|%s", "--name-only")).toBe("Zoë Example|cache: mend Cc: x@example.org\n\ncache.c");
  expect(body).toMatch(/The end\.[\s\S]*\nAssisted-by: Faultline:scripted$/);
  expect(body).not.toMatch(/Signed-off-by|Fixes:/);
  expect(Math.max(...body.split("\n").map((line) => line.length))).toBeLessThanOrEqual(75);
});

test("edits add, delete, include and replace in several files, and keep CRLF", async () => {
  const { patch, eventsOf } = await patchFrom([
    variants({ action: "include", source: "#include <stdlib.h>" }),
    variants({ name: "twice", line: 10, source: "```c\nint twice(int n) { return n + n; }\n```" }),
    variants({ action: "add-before", name: "count", source: "static int step = 1;" }),
    variants({ name: "count", replacing: "n++;\n  return n;", source: "\treturn n + step;" }),
    variants({ name: "unused", source: "" }),
    { path: "extra/windows.c", name: "one", source: "int one(void)\n{\n\tint a = 1;\n\treturn a == 1;\n}" },
  ]);
  expect(eventsOf("rejected")).toEqual([]);
  const { read } = example.apply(patch);
  expect(read("extra/windows.c")).toBe("int one(void)\r\n{\r\n\tint a = 1;\r\n\treturn a == 1;\r\n}\r\n");
  expect(read("extra/variants.c")).toBe(
    VARIANTS.replace("<stdio.h>\n", "<stdio.h>\n#include <stdlib.h>\n")
      .replace("n * 2", "n + n")
      .replace("/**", "static int step = 1;\n\n/**")
      .replace("\tn++;\n\treturn n;", "\treturn n + step;")
      .replace(/\nint unused[\s\S]*/, ""),
  );
});

test("each unusable edit goes back with its reason", async () => {
  const cases: [object, string][] = [
    [variants({ name: "twice", source: "int twice(int n) { return 0; }" }), "variants.c:8 (if "],
    [variants({ name: "count", replacing: "n++;", source: "" }), "occurs 2 times"],
    [variants({ name: "count", replacing: "n--;", source: "" }), "matches no run"],
    [variants({ name: "drop_oldest", source: "" }), "does not define drop_oldest; it is at cache.c:12"],
    [variants({ name: "unused", source: "int unused(void)\n{" }), "braces do not balance"],
    [variants({ name: "unused", source: "21|int unused(void) {}" }), "holds line numbers"],
    [variants({ name: "unused", source: "int unused(void)\n{\n\t/* ... */\n}" }), "leaves code out"],
    [variants({ action: "include", source: "<a.h>\nint x;" }), "one header"],
    [
      { path: "list.c", name: "list_init", source: "" },
      "had not read this definition. Base the edit on its text:\n3|void",
    ],
    [{ path: "Makefile", name: "all", source: "" }, "only source files"],
    [{ path: "../lru/cache.c", name: "drop_oldest", source: "" }, "no such file"],
    [RIGHT_EDIT, ""],
    [{ ...RIGHT_EDIT, source: dropOldest() }, "two edits change the same lines"],
  ];
  const { seen, verdict } = await patchFrom(
    cases.map(([edit]) => edit),
    { explanation: "Since commit 1234567890ab." },
  );
  for (const [, reason] of cases) expect(seen[3]!.last).toContain(reason);
  expect(seen[3]!.last).toContain("cites what does not exist: 1234567890ab");
  expect(verdict).toBe("unvalidated");
});

test("an edit that changes only a comment is no patch, and without edit feedback it is the last", async () => {
  const comment = { ...RIGHT_EDIT, source: dropOldest("free(entry); /* safe */") };
  const { verdict, eventsOf } = await patchFrom([comment], {}, { paper: true, without: ["filter"] });
  expect(eventsOf("rejected")[0]?.reason).toContain("change no code");
  expect(verdict).toBe("no-patch");
});

test("a patch split over two calls is not taken in half", async () => {
  const [half] = propose([RIGHT_EDIT]).calls!;
  const { seen } = await example.run([OPEN, DONE, { calls: [half!, half!] }, call(...half!)], BRIEF);
  expect(seen[3]!.last).toContain("exactly one call");
});
