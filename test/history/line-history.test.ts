import { beforeAll, expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const repository = createRepository();
const { index, ask } = createHome();

const other = "int other(void)\n{\n\treturn unrelated_value();\n}\n";
const resize = (name: string, slots: string, check = "") => `int ${name}(struct pipe *pipe, int ${slots})
{
	lock_the_pipe(pipe);
	pipe->buffers = allocate_buffers(${slots}, GFP_KERNEL);
${check}	pipe->ring_size = ${slots};
	unlock_the_pipe(pipe);
	return 0;
}
`;
const check = "\tif (slots > pipe->ring_size)\n";
const final = resize("ring_resize", "count", check.replace("slots", "count"));
const commits = {
  start: repository.commit("start", { "pipe.c": other, "ring.c": "int ring;\n" }),
  added: repository.commit("add resize", { "pipe.c": `${other}\n${resize("resize", "slots")}` }),
  broken: repository.commit("only grow the ring", { "pipe.c": `${other}\n${resize("resize", "slots", check)}` }),
  neighbour: repository.commit("change other", {
    "pipe.c": `${other.replace("unrelated", "new")}\n${resize("resize", "slots", check)}`,
  }),
  renamed: repository.commit("rename it", { "pipe.c": `${other}\n${resize("ring_resize", "slots", check)}` }),
  variable: repository.commit("rename a variable", { "pipe.c": `${other}\n${final}` }),
  moved: repository.commit("move it", { "pipe.c": other, "ring.c": `int ring;\n\n${final}` }),
  spaced: repository.commit("use spaces", { "ring.c": `int ring;\n\n${final.replaceAll("\t", "    ")}` }),
};
repository.git("mv", "ring.c", "buffer.c");
const tip = repository.commit("rename the file");
const fixed = repository.commit("always set the ring size\n\nFixes: 0123456789ab", {
  "buffer.c": `int ring;\n\n${resize("ring_resize", "count").replaceAll("\t", "    ")}`,
});
beforeAll(() => index(repository.path, { rev: [tip, fixed] }));

test("history follows a function through its rename, its move and its file's rename", async () => {
  const { results } = await ask("history", { name: "ring_resize", rev: tip });
  expect(results.map(({ sha, change, path }) => [sha, change, path])).toEqual([
    [commits.spaced, "modified", "ring.c"],
    [commits.moved, "moved", "ring.c"],
    [commits.variable, "modified", "pipe.c"],
    [commits.renamed, "modified", "pipe.c"],
    [commits.broken, "modified", "pipe.c"],
    [commits.added, "introduced", "pipe.c"],
  ]);
});

test("blame can look past re-indenting, moving and renaming", async () => {
  const blamed = async (pastCleanups: boolean) =>
    (await ask("blame", { location: "buffer.c:6-7", rev: tip, pastCleanups })).results.map(({ sha }) => sha);
  expect(await blamed(false)).toEqual([commits.spaced, commits.spaced]);
  expect(await blamed(true)).toEqual([commits.added, commits.broken]);
});

test("introduced names the commit behind the clean-ups, for a commit and for a diff", async () => {
  expect((await ask("introduced", { sha: fixed })).results[0]).toMatchObject({
    sha: commits.broken,
    reasons: expect.arrayContaining(["wrote lines that the fix removes"]),
  });
  const diff = `${repository.git("diff", tip, fixed).replace("@@ -4,", "@@ -9,")}\n`;
  expect((await ask("introduced-diff", { diff, rev: tip })).results[0]?.sha).toBe(commits.broken);
  await expect(ask("introduced-diff", { diff, rev: fixed })).rejects.toThrow("The diff is not against this revision");
});

test("show puts the hunks in focus first, and pages them", async () => {
  const plain = await ask("show", { sha: commits.moved.slice(0, 8), limit: 1 });
  expect(plain).toMatchObject({ truncated: true, hunks: [{ path: "pipe.c", added: [] }], parents: [commits.variable] });
  const focused = await ask("show", { sha: commits.moved, focus: "ring.c", limit: 1 });
  expect(focused.hunks).toMatchObject([{ path: "ring.c", newStart: 2, removed: [] }]);
  expect((await ask("show", { sha: tip })).files).toEqual([
    { path: "buffer.c", oldPath: "ring.c", status: "renamed", added: 0, removed: 0 },
  ]);
});

test("an unknown name or range says so", async () => {
  expect(await ask("history", { name: "resize" })).toMatchObject({
    results: [],
    notes: [expect.stringContaining("no definition of resize")],
  });
  await expect(ask("blame", { location: "buffer.c:99" })).rejects.toThrow("Give lines from 1 to 10");
});
