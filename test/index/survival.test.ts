import { cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { index } from "../../src/contract/operations/indexing.js";
import { Database } from "../../src/data/index/database.js";
import { OpenIndex } from "../../src/evidence/open-index.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { removeRevision } from "../../src/indexer/remove-revision.js";
import { embeddingsServer } from "../semantic/servers.js";
import { faultline, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { answersOf, createReleases, expectIntact, vectorsOf } from "../support/releases.js";
import { temporaryFolder } from "../support/repository.js";

const server = await embeddingsServer();
const everything = { only: undefined, ...server.options };
afterEach(() => {
  vi.restoreAllMocks();
});

function twoReleases() {
  const repository = createReleases();
  repository.release("v1", 20);
  repository.release("v2", 20);
  return repository;
}

async function cleanBuild(path: string, options: object) {
  const { home, index } = createHome();
  await index(path, options);
  return home;
}

/** Indexes, and stops as if by Ctrl-C when a stage first reports. */
async function stoppedAt(stage: string, home: string, input: object) {
  const stop = new AbortController();
  const onProgress = (progress: { stage: string }) => progress.stage === stage && stop.abort();
  const parsed = index.input.parse({ only: ["code", "history"], ...input });
  await expect(indexRepository(home, parsed, { signal: stop.signal, onProgress })).rejects.toThrow(/abort/i);
}

test("two indexers at once, each a process, leave what one would", async () => {
  const [repository, home] = [twoReleases(), temporaryFolder()];
  const endpoint = ["--embedding-url", server.options.embeddingUrl, "--embedding-model", "concepts", "--json"];
  const both = await Promise.all(
    ["v1", "v2"].map((rev) => faultline(["index", repository.path, "--rev", rev, ...endpoint], { home })),
  );
  const added = (stage: string) => both.map(({ stdout }) => JSON.parse(stdout)[stage].added).sort();
  expect([added("history"), added("embeddings")]).toEqual([
    [0, 40],
    [0, 40],
  ]);
  const clean = await cleanBuild(repository.path, { tags: "v*", ...everything });
  for (const rev of ["v1", "v2"]) expect(await answersOf(home, rev)).toEqual(await answersOf(clean, rev));
  expect(await vectorsOf(home)).toEqual(await vectorsOf(clean));
  await expectIntact(home);
});

test("after a forced push and a garbage collection, old revisions stand and new ones equal a clean build", async () => {
  const [repository, { home, index, ask }] = [twoReleases(), createHome()];
  const old = repository.git("rev-parse", "v2");
  await index(repository.path, { tags: "v*", ...everything });
  const before = await answersOf(home, old);

  repository.git("update-ref", "refs/heads/main", "v1~5");
  repository.git("tag", "-d", "v1", "v2");
  repository.release("v2", 12);
  repository.git("reflog", "expire", "--expire=now", "--all");
  repository.git("gc", "-q", "--prune=now");
  expect(repository.gitOrNothing("rev-parse", "-q", "--verify", `${old}^{commit}`)).toBe("");
  await expect(ask("def", { name: "step_1", rev: "v2" })).rejects.toThrow("v2 has moved");

  expect(await index(repository.path, everything)).toMatchObject({ history: { added: 12 }, embeddings: { added: 12 } });
  expect(await answersOf(home, old)).toEqual(before);
  expect(await answersOf(home, "v2")).toEqual(await answersOf(await cleanBuild(repository.path, {}), "v2"));
  const { results } = await ask("similar", { text: "forgotten", rev: "v2", limit: 0 });
  expect(results.map(({ sha }) => sha).sort()).toEqual(repository.git("rev-list", "v2").split("\n").sort());
  await expectIntact(home);
});

test("a moved repository keeps its index and its vectors", async () => {
  const [repository, { home, index }] = [twoReleases(), createHome()];
  await index(repository.path, { rev: ["v1"], ...everything });
  const before = await answersOf(home, "v1");
  const moved = join(temporaryFolder(), "project");
  renameSync(repository.path, moved);
  expect(await answersOf(home, "v1")).toEqual(before);
  expect((await index(moved, { only: ["embeddings"] })).revisions).toEqual([]);
  const again = await index(moved, everything);
  expect(again).toMatchObject({ repo: "project", history: { added: 0 }, embeddings: { added: 0 } });
  expect(await answersOf(home, "v2")).toEqual(await answersOf(await cleanBuild(moved, {}), "v2"));
  await expectIntact(home);
});

test("a copy in an oddly named folder is served without its repository", async () => {
  const repository = twoReleases();
  const home = await cleanBuild(repository.path, { tags: "v*", ...everything });
  const expected = await answersOf(home, "v1");
  const elsewhere = join(temporaryFolder(), "Zoë's 100%20 #1 ~ home?");
  mkdirSync(elsewhere);
  for (const part of ["indexes", "endpoints"]) cpSync(join(home, part), join(elsewhere, part), { recursive: true });
  for (const folder of [home, repository.path]) rmSync(folder, { recursive: true });

  expect(await answersOf(elsewhere, "v1")).toEqual(expected);
  const { url } = await serve({ home: elsewhere });
  const answer = await (await fetch(`${url}/v1/similar?text=forgotten&rev=v1&limit=1`)).json();
  expect(answer).toMatchObject({ semantic: true, results: [{ subject: expect.stringContaining("plug a leak") }] });
  await createHome(elsewhere).index("project", { only: ["embeddings"], reembed: true });
  await expectIntact(elsewhere);
});

test("a stopped indexer leaves each name on the revision that is indexed", async () => {
  const [repository, { home, index }] = [twoReleases(), createHome()];
  await index(repository.path);
  const before = await answersOf(home, "main");
  repository.release("v3");
  await stoppedAt("code", home, { repo: repository.path });
  rmSync(repository.path, { recursive: true });
  expect(await answersOf(home, "main")).toEqual(before);
});

describe("a shallow clone", () => {
  async function indexedClone(origin = twoReleases()) {
    const [clone, home] = [join(temporaryFolder(), "project"), createHome()];
    origin.git("clone", "-q", "--depth=25", `file://${origin.path}`, clone);
    await home.index(clone, { tags: "v*" });
    return { ...home, origin, clone, git: (...args: string[]) => origin.git("-C", clone, ...args) };
  }

  test("that was deepened keeps its history until the new one is whole", async () => {
    const { home, index, ask, clone, git } = await indexedClone();
    const before = await answersOf(home, "v1");
    const commitCount = async () => (await ask("commits", { pattern: ".", rev: "v1", limit: 0 })).results.length;
    for (const deeper of ["--deepen=5", "--unshallow"]) {
      git("fetch", "-q", deeper);
      await stoppedAt("history", home, { repo: clone });
      expect([await answersOf(home, "v1"), await commitCount()]).toEqual([before, 5]);
      await expectIntact(home);
    }
    expect((await index(clone)).history).toMatchObject({ commits: 40, added: 15 });
    const clean = await cleanBuild(clone, { rev: ["v1"] });
    expect([await answersOf(home, "v1"), await commitCount()]).toEqual([await answersOf(clean, "v1"), 20]);
    expect(tablesAndIndexesOf(home)).toEqual(tablesAndIndexesOf(clean));
    await expectIntact(home);
  });

  test("that has moved on and pruned a revision takes no history from it", async () => {
    const { home, index, origin, clone, git } = await indexedClone();
    const before = await answersOf(home, "v1");
    const old = git("rev-parse", "v1");
    origin.release("v3");
    git("tag", "-d", "v1", "v2");
    git("fetch", "-q", "--no-tags", "--depth=1");
    git("reset", "-q", "--hard", "origin/main");
    git("reflog", "expire", "--expire=now", "--all");
    git("gc", "-q", "--prune=now");
    await index(clone);
    expect(await answersOf(home, old)).toEqual(before);
  });
});

function tablesAndIndexesOf(home: string) {
  const database = new Database(join(home, "indexes/project/index.db"), "read");
  const names = database.column("SELECT name FROM sqlite_schema UNION SELECT list FROM segments ORDER BY 1");
  database.close();
  return names;
}

test("files that a newer extractor parses again are not stored twice", async () => {
  const [repository, { home, index }] = [twoReleases(), createHome()];
  await index(repository.path);
  const before = await answersOf(home, "v2");
  const database = new Database(join(home, "indexes/project/index.db"), "write");
  for (const table of ["blobs", "revisions"]) database.run(`UPDATE ${table} SET extractor = '0'`);
  expect(await answersOf(home, "v2")).toEqual(before);
  expect((await index(repository.path)).code).toMatchObject({ parsed: 8 });
  expect(database.value("SELECT count(*) FROM blobs")).toBe(8);
  database.close();
  expect(await answersOf(home, "v2")).toEqual(before);
  await expectIntact(home);
});

test("a query that a removal overtakes says so, and does not answer from what is left", async () => {
  const [repository, { home, index, ask }] = [twoReleases(), createHome()];
  await index(repository.path, { tags: "v*" });
  const { snapshot } = OpenIndex.prototype;
  vi.spyOn(OpenIndex.prototype, "snapshot").mockImplementationOnce(async function (this: OpenIndex, rev) {
    const taken = await snapshot.call(this, rev);
    expect(taken.code.file("step1.c")).toBeDefined();
    await removeRevision(home, { rev: "v1" });
    return taken;
  });
  await expect(ask("grep", { pattern: "slot", rev: "v1" })).rejects.toMatchObject({ code: "not-indexed" });
});

test("git's global settings neither stop indexing nor change what is stored", async () => {
  const repository = twoReleases();
  const clean = await cleanBuild(repository.path, {});
  const bare = join(temporaryFolder(), "bare.git");
  repository.git("clone", "-q", "--bare", ".", bare);
  const settings = join(temporaryFolder(), "gitconfig");
  writeFileSync(settings, '[safe]\nbareRepository = explicit\n[diff "default"]\nbinary = true\n');
  const place = { home: temporaryFolder(), env: { GIT_CONFIG_GLOBAL: settings } };

  expect(await faultline(["index", repository.path, "--only", "code,history"], place)).toMatchObject({ status: 0 });
  expect(await answersOf(place.home, "v2")).toEqual(await answersOf(clean, "v2"));
  expect((await faultline(["index", bare], place)).stderr).toMatch(/git will not read .*safe.bareRepository all/);
});
