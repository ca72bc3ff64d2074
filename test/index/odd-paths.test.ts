import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pathBytes, spellPath } from "../../src/contract/path-spelling.js";
import { Database } from "../../src/data/index/database.js";
import { verifyIndexes } from "../../src/indexer/verify-index.js";
import { createHome, type TestHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

test("a path's spelling gives its bytes back, and is the path itself for ordinary UTF-8", () => {
  const parts = fc.array(fc.constantFrom(..."\\ 134 351 3 a \xe9 \xc3 \xa9 \xed \xa0 \x80 \xf0 \x9f".split(" ")));
  fc.assert(fc.property(parts, (some) => pathBytes(spellPath(some.join(""))).toString("latin1") === some.join("")));
  for (const path of ["é/環😀.c", "a\\x2d.c", "\ufffd"])
    expect(spellPath(Buffer.from(path).toString("latin1"))).toBe(path);
});

const NAMES = { "caf\xe8.c": "caf\\350.c", "caf\xe9.c": "caf\\351.c", "caf\\351.c": "caf\\134351.c" };

function withOddNames() {
  const repository = createRepository();
  const put = (name: string, text: string) => writeFileSync(Buffer.from(`${repository.path}/${name}`, "latin1"), text);
  for (const [at, name] of Object.keys(NAMES).entries()) {
    put(name, `int body_${at};\n`);
    repository.commit(`add ${at}`);
  }
  return { ...repository, put };
}

async function expectDistinct({ ask }: TestHome, scope = {}) {
  for (const [at, path] of Object.values(NAMES).entries()) {
    expect((await ask("def", { name: `body_${at}`, ...scope })).results).toMatchObject([
      { path, source: `int body_${at};` },
    ]);
    expect((await ask("blame", { location: `${path}:1`, ...scope })).commits).toMatchObject([{ subject: `add ${at}` }]);
  }
}

test("names that differ only in bytes that are not UTF-8 stay apart in code, history and the working tree", async () => {
  const [{ path, put }, home] = [withOddNames(), createHome()];
  await home.index(path);
  await expectDistinct(home);
  put("caf\xe9.c", "int edited;\n");
  expect((await home.ask("def", { name: "edited", worktree: true })).results).toMatchObject([{ path: "caf\\351.c" }]);
  expect((await home.ask("def", { name: "body_1" })).notes).toEqual([
    expect.stringContaining("caf\\351.c is modified"),
  ]);
  expect((await verifyIndexes(home.home, {})).notes).toEqual([]);
});

test("`verify` finds the names that release 0.1.0 confused, and `index` mends every revision", async () => {
  const [{ path, git, commit }, home] = [withOddNames(), createHome()];
  const old = git("rev-parse", "HEAD");
  await home.index(path);
  const database = new Database(join(home.home, "indexes/project/index.db"), "write");
  database.run("UPDATE files SET path = 'caf\ufffd.c' WHERE path GLOB 'caf\\35?.c'");
  database.run("UPDATE paths SET path = 'caf\ufffd.c' WHERE path = 'caf\\350.c'");
  database.setSetting("spelled-paths", undefined);
  database.close();
  expect((await verifyIndexes(home.home, {})).results[0]?.damage).toMatchObject([
    { problem: expect.stringContaining("not UTF-8"), remedy: expect.stringContaining("faultline index project") },
  ]);

  commit("more");
  await home.index(path);
  for (const rev of [old, "HEAD"]) await expectDistinct(home, { rev });
  expect(await verifyIndexes(home.home, {})).toMatchObject({ results: [{ damage: [] }], notes: [] });
});
