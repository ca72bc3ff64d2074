import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultline, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const reader = (
  name: string,
  { check = "", limit = "n > d->size", tail = "" } = {},
) => `static int ${name}_read(struct dev *d, int n)
{
	char *buffer = grab(n);
${check}	if (${limit})
		return -EINVAL;
	copy(buffer, d->data, n);
	one();
	two();
	three();
	four();
${tail}	return n;
}
const struct ops ${name}_ops = { .read = ${name}_read };
`;
const CORE = `struct ops { int (*read)(struct dev *, int); };
int old_helper(void) { return 0; }
int do_read(struct dev *d, struct ops *ops)
{
	mutex_lock(&d->lock);
	ops->read(d, old_helper());
	mutex_unlock(&d->lock);
}
`;

const repository = createRepository();
const { commit, git } = repository;
const root = commit("Add drivers", {
  "core.c": CORE,
  "disk.c": reader("disk", { limit: "n" }),
  "tape.c": reader("tape"),
  "good.c": reader("good", { limit: "n >= d->size" }),
  "misc.c":
    "void unrelated(int n)\n{\n\tchar *p = grab(n);\n\tuse(p);\n}\nvoid careful(int n)\n{\n\tchar *p = grab(n);\n\tif (p == NULL)\n\t\treturn;\n}\n",
});
const fix = commit(`disk: limit a read\n\nFixes: ${root.slice(0, 12)} ("Add drivers")`, { "disk.c": reader("disk") });
commit("disk: count reads", { "disk.c": reader("disk", { tail: "\tcount();\n" }) });
git("revert", "--no-edit", "HEAD");
const revert = git("rev-parse", "HEAD");

git("checkout", "-qb", "topic");
const bound = commit("disk: fix an overflow", { "disk.c": reader("disk", { limit: "n >= d->size" }), NOTES: "text\n" });
const CHECK = "\tif (!buffer)\n\t\treturn -ENOMEM;\n";
const checked = commit("disk: check", { "disk.c": reader("disk", { limit: "n >= d->size", check: CHECK }) });
const alike = commit("tape: likewise", { "tape.c": reader("tape", { limit: "n >= d->size", check: CHECK }) });
git("mv", "misc.c", "other.c");
commit("Drop a helper", { "core.c": CORE.replace(/int old_helper.*\n/, "").replace("*ops)", "*ops, int flags)") });
git("checkout", "-q", "main");

const { home, index, ask } = createHome();
await index(repository.path);
const diff = (...args: string[]) => `${git(...args)}\n`;

test("gives a changed function with its callers, unchanged siblings, and earlier fixes", async () => {
  const answer = await ask("review", { range: bound });
  expect(answer).toMatchObject({ commit: bound, baseCommit: revert, otherFiles: ["NOTES"] });
  expect(answer.results).toMatchObject([
    {
      name: "disk_read",
      change: "modified",
      signatureChanged: false,
      callers: [
        {
          name: "do_read",
          via: "ops.read",
          changed: false,
          details: { locks: [{ name: "d->lock" }], result: "ignored" },
        },
      ],
      siblings: [{ name: "tape_read", line: 4, reasons: expect.arrayContaining(["is also stored in ops.read"]) }],
      earlierFixes: [
        { sha: fix, kind: "fix", touched: "removed-lines" },
        { sha: revert, kind: "revert", touched: "definition" },
      ],
    },
  ]);
});

test("a patch gives what its commit gives", async () => {
  const patch = diff("format-patch", "-1", "--stdout", bound);
  expect((await ask("review", { patch })).results).toEqual((await ask("review", { range: bound })).results);
});

test("a new test of a result finds the other calls that lack one", async () => {
  const { results, notes } = await ask("review", { range: checked });
  expect(results[0]?.siblings.map(({ name }) => name)).not.toContain("careful");
  expect(results[0]?.siblings.map(({ name }) => name)).toContain("unrelated");
  expect(notes).toContainEqual(expect.stringContaining("is not indexed"));
});

test("a sibling that the range changes alike is not listed, and a series is read as a range", async () => {
  const { results } = await ask("review", { range: `main..${alike}` });
  expect(results.map(({ name }) => name)).toEqual(["disk_read", "tape_read"]);
  expect(results[0]?.siblings.map(({ name }) => name)).not.toContain("tape_read");
  const patch = diff("format-patch", "--stdout", `main..${alike}`);
  expect((await ask("review", { patch })).results).toEqual(results);
});

test("a removed function lists the calls that are left, and a renamed file changes no definition", async () => {
  for (const request of [{ range: "topic" }, { range: `${alike}...topic` }]) {
    const { results, otherFiles } = await ask("review", request);
    expect([results, otherFiles]).toMatchObject([
      [
        { name: "do_read", signatureChanged: true },
        { name: "old_helper", change: "removed", callers: [{ name: "do_read", changed: true }] },
      ],
      ["other.c"],
    ]);
  }
});

test("a fix that came after the change is not an earlier one", async () => {
  expect((await ask("review", { range: fix })).results).toMatchObject([{ name: "disk_read", earlierFixes: [] }]);
});

test("a first commit, an empty range and a page", async () => {
  expect(await ask("review", { range: root, limit: 1 })).toMatchObject({
    baseCommit: null,
    results: [{ change: "added" }],
    next: "1",
  });
  expect(await ask("review", { range: "main..main" })).toMatchObject({ results: [], otherFiles: [] });
});

test("without the history it says that fixes are missing", async () => {
  const codeOnly = createHome();
  await codeOnly.index(repository.path, { only: ["code"] });
  const { results, notes } = await codeOnly.ask("review", { range: bound });
  expect([results[0]?.earlierFixes, notes]).toEqual([
    [],
    expect.arrayContaining([expect.stringContaining("history is not indexed")]),
  ]);
});

test("takes a range or a patch on the command line, over HTTP and on MCP", async () => {
  const patch = diff("show", bound);
  const file = join(temporaryFolder(), "fix.patch");
  writeFileSync(file, patch);
  const server = await serve({ home });
  for (const args of [[bound], [file], ["-", "--server", server.url]]) {
    const { stdout } = await faultline(["review", ...args], { home }, patch);
    expect(stdout).toMatch(/disk_read.* modified[\s\S]*holds d->lock[\s\S]*tape_read[\s\S]*disk: limit a read/);
  }
  const response = await fetch(`${server.url}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "review", arguments: { patch } },
    }),
  });
  expect(await response.text()).toContain("tape_read");
});

test.each([
  [{}, "nothing to review"],
  [{ range: "nowhere..main" }, 'no commit "nowhere"'],
  [{ range: "--output=x" }, "no commit"],
  [{ range: "main", patch: "x" }, "Both a range and"],
  [{ patch: "prose" }, "holds no unified diff"],
  [{ patch: diff("show", alike).replace("grab", "take") }, "does not apply"],
])("refuses %j", async (request, message) => {
  await expect(ask("review", request)).rejects.toThrow(message);
});
