import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const { path, git, commit } = createRepository();
const first = commit("Add drivers", {
  Makefile: "all:\n",
  "net/Makefile": "",
  "net/dma.c": "one\r\ntwo\r\nthree\r\n",
  "usb/host/dma.c": "int host;\n",
  "usb/xdma.c": "int other;\n",
  "logo.png": Buffer.from([0, 1]),
});
const second = commit("Change them", { "net/dma.c": "four\n", "logo.png": Buffer.from([0, 2]), empty: "" });
git("checkout", "-qb", "later");
const later = commit("Change one again", { "net/dma.c": "five\n" });
git("checkout", "-q", "main");
const { index, ask } = createHome();
await index(path);

test.each([
  ["Makefile", ["Makefile"]],
  ["dma.c", ["net/dma.c", "usb/host/dma.c"]],
  ["./host/dma.c", ["usb/host/dma.c"]],
  ["/build/linux/net/../net/dma.c", ["net/dma.c"]],
  ["logo.png", ["logo.png"]],
  ["ma.c", []],
  ["usb", []],
])("find-files takes %s for %j", async (name, paths) => {
  expect((await ask("find-files", { name })).results.map((file) => file.path)).toEqual(paths);
});

test("show tells a binary change from an empty file", async () => {
  const { files } = await ask("show", { sha: second });
  expect(files.filter(({ binary }) => binary).map((file) => file.path)).toEqual(["logo.png"]);
});

test("show-file reads a commit that is not indexed, a page at a time, and a later one only with `all`", async () => {
  const page = await ask("show-file", { sha: first.slice(0, 8), path: "net/dma.c", start: 2, limit: 1 });
  expect(page).toMatchObject({ sha: first, lineCount: 3, results: [{ line: 2, text: "two" }], truncated: true });
  const rest = await ask("show-file", { sha: first, path: "net/dma.c", start: 2, cursor: page.next! });
  expect(rest).toMatchObject({ results: [{ line: 3, text: "three" }], truncated: false });

  await expect(ask("show-file", { sha: later, path: "net/dma.c" })).rejects.toThrow("this revision's history");
  expect((await ask("show-file", { sha: later, path: "net/dma.c", all: true })).results).toEqual([
    { line: 1, text: "five" },
  ]);
});

test("show-file says why it has no lines", async () => {
  expect((await ask("show-file", { sha: first, path: "logo.png" })).notes).toEqual(["logo.png is empty or binary."]);
  await expect(ask("show-file", { sha: first, path: "net/dma.c", start: 4 })).rejects.toThrow("it has 3");
  for (const absent of ["empty", "net", "../net/dma.c"]) {
    await expect(ask("show-file", { sha: first, path: absent })).rejects.toThrow(`There is no file ${absent}`);
  }
  renameSync(path, `${path}-moved`);
  await expect(ask("show-file", { sha: first, path: "Makefile" })).rejects.toThrow("is gone");
});
