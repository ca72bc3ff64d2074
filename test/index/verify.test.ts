import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/data/index/database.js";
import { removeRevision } from "../../src/indexer/remove-revision.js";
import { embeddingsServer } from "../semantic/servers.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { answersOf, copyOfHome, createReleases, damageOf, expectIntact } from "../support/releases.js";
import { temporaryFolder } from "../support/repository.js";

const server = await embeddingsServer();
const everything = { only: undefined, ...server.options };
const repository = createReleases();
const { home, index } = createHome();
repository.release("v1");
await index(repository.path, { rev: ["v1"] });
const earlier = copyOfHome(home);
repository.release("v2", 30);
await index(repository.path, { rev: ["v2"], ...everything });

const databaseOf = (home: string) => join(home, "indexes/project/index.db");

function flipBit(file: string, share: number) {
  const bytes = readFileSync(file);
  bytes[Math.floor(bytes.length * share)]! ^= 4;
  writeFileSync(file, bytes);
}

function editedCopy(sql: string) {
  const copy = copyOfHome(home);
  new Sqlite(databaseOf(copy)).exec(sql).close();
  return copy;
}

test("an intact index exits 0, and a truncated one 1, with a remedy that works", async () => {
  expect(await faultline(["verify"], { home })).toMatchObject({
    status: 0,
    stdout: "project: intact (2 revisions, 40 commits, 40 vectors)\n",
  });
  const copy = copyOfHome(home);
  cpSync(join(copy, "indexes/project"), join(copy, "indexes/sound"), { recursive: true });
  truncateSync(databaseOf(copy), 50_000);
  const { status, stdout } = await faultline(["verify"], { home: copy });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^project: damaged\n.*indexes\/project is damaged.*\n +Delete that folder.*\nsound: intact/);
  expect(await faultline(["def", "step_1", "--repo", "project"], { home: copy })).toMatchObject({ status: 1 });

  rmSync(join(copy, "indexes"), { recursive: true });
  await createHome(copy).index(repository.path, { tags: "v*" });
  expect(await answersOf(copy, "v2")).toEqual(await answersOf(home, "v2"));
});

describe("SQLite", () => {
  const rowsOf = (file: string) => {
    const sqlite = new Sqlite(file, { readonly: true });
    // SQLite's own counters of ids are no data of ours, and no trigger can follow them.
    const ours = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'sqlite_sequence'";
    const tables = sqlite.prepare(ours).pluck().all();
    const rows = tables.map((table) => sqlite.prepare(`SELECT * FROM ${table}`).raw().all());
    sqlite.close();
    return JSON.stringify(rows);
  };

  test("a flipped bit is found, unless it lies where it changes no row", async () => {
    const bytes = readFileSync(databaseOf(home));
    const used = [...bytes.keys()].filter((at) => at >= 100 && bytes[at] !== 0);
    const [rows, copy] = [rowsOf(databaseOf(home)), copyOfHome(home)];
    rmSync(join(copy, "indexes/project/vectors"), { recursive: true });
    let found = 0;
    for (const pick of fc.sample(fc.noBias(fc.nat(used.length - 1)), { seed: 9, numRuns: 150 })) {
      writeFileSync(databaseOf(copy), bytes);
      flipBit(databaseOf(copy), (used[pick]! + 0.5) / bytes.length);
      if ((await damageOf(copy)).length > 0) found++;
      else expect(rowsOf(databaseOf(copy)) === rows, `byte ${used[pick]}`).toBe(true);
    }
    expect(found).toBeGreaterThan(100);
  });

  test.each([0, 50, 8192, -8192, -1])("a file cut at byte %i is found", async (length) => {
    const file = databaseOf(copyOfHome(home));
    // SQLite reads what a file lacks as zeros, so a cut that takes only zeros is no damage.
    const end = readFileSync(file).findLastIndex((byte) => byte !== 0) + 1;
    truncateSync(file, length < 0 ? end + length : length);
    expect(await damageOf(join(file, "../../.."))).toMatchObject([{ part: "database" }]);
  });

  test.each([
    ["UPDATE commits SET subject = 'invented' WHERE id = 3", "commits"],
    ["UPDATE chunk_text SET data = (SELECT data FROM chunk_text WHERE id = 1) WHERE id = 2", "chunk_text"],
    ["DELETE FROM posting_pages WHERE id = (SELECT max(id) FROM posting_pages)", "posting_pages"],
    ["DROP TABLE links", "links"],
  ])("%s is found", async (sql, table) => {
    expect(await damageOf(editedCopy(sql))).toMatchObject([{ problem: expect.stringContaining(`in ${table})`) }]);
  });

  test("later writes do not hide earlier damage", async () => {
    const copy = editedCopy("UPDATE messages SET text = 'invented' WHERE id = 3");
    await removeRevision(copy, { rev: "v1" });
    await createHome(copy).index(repository.path, { rev: ["v1"] });
    expect(await damageOf(copy)).toMatchObject([{ problem: expect.stringContaining("in messages") }]);
  });

  test.each([
    ["DELETE FROM files WHERE id = 1", "lacks files"],
    ["DELETE FROM chunk_text WHERE id = 1", "lacks its text"],
    ["DELETE FROM graph_pages WHERE id = 2", "lacks commits"],
  ])("a half-written stage is found though its checksums hold: %s", async (sql, problem) => {
    const copy = copyOfHome(home);
    const database = new Database(databaseOf(copy), "write");
    database.run(sql);
    database.close();
    expect(await damageOf(copy)).toMatchObject([{ problem: expect.stringContaining(problem) }]);
  });

  test("a removal and a VACUUM are no damage", async () => {
    const copy = editedCopy("VACUUM");
    await removeRevision(copy, { rev: "v1" });
    await expectIntact(copy);
  });
});

describe("LanceDB", () => {
  function copyWith(pattern: RegExp, harm: (file: string) => void) {
    const copy = copyOfHome(home);
    const folder = join(copy, "indexes/project/vectors");
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => pattern.test(path));
    // Manifests count down, so the first is the latest.
    harm(join(folder, files.sort()[0]!));
    return copy;
  }
  const remedy = "Run `faultline index project --only embeddings --reembed`.";
  const harms = {
    altered: (file: string) => flipBit(file, 0.3),
    truncated: (file: string) => truncateSync(file, 30),
    deleted: (file: string) => rmSync(file),
  };
  const cases = Object.keys(harms).flatMap((harm) => [/data\/.*lance$/, /manifest$/].map((file) => ({ harm, file })));

  test.each(cases)("$file is found when $harm", async ({ harm, file }) => {
    expect(await damageOf(copyWith(file, harms[harm as keyof typeof harms]))).toMatchObject([
      { part: "vectors", remedy },
    ]);
  });

  test("embedding does not hide the damage, and the remedy mends it", async () => {
    const copy = createHome(copyWith(/data\/.*lance$/, harms.altered));
    await copy.index("project", { only: ["embeddings"] });
    expect(await damageOf(copy.home)).toHaveLength(1);
    await copy.index("project", { only: ["embeddings"], reembed: true });
    await expectIntact(copy.home);
  });

  test("a machine that cannot load it is not told that its index is damaged", async () => {
    const script = join(temporaryFolder(), "without-lancedb.cjs");
    writeFileSync(script, 'if (process.send) process.dlopen = () => { throw new Error("wrong ELF class"); };');
    expect(await faultline(["verify"], { home, env: { NODE_OPTIONS: `--require ${script}` } })).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/only by their checksums.*LanceDB cannot run on this machine/),
    });
  });

  test("a processor that LanceDB dies on, after it has loaded, is named and stops no command", async () => {
    const script = join(temporaryFolder(), "old-processor.cjs");
    writeFileSync(
      script,
      `const send = process.send?.bind(process);
      if (process.argv[1].endsWith("vector-process.js"))
        process.send = (reply) => (reply.result === true ? send(reply) : process.kill(process.pid, "SIGILL"));`,
    );
    // A core dump would be left in the folder, so it is a copy.
    const place = { home: copyOfHome(home), env: { NODE_OPTIONS: `--require ${script}` } };
    for (const args of [["verify"], ["similar", "leak"], ["index", "project"]]) {
      const outcome = await faultline(args, place);
      expect(outcome, args[0]).toMatchObject({ status: 0, stderr: expect.stringContaining("AVX2") });
      expect(outcome.stdout + outcome.stderr).not.toContain("damaged");
    }
  });

  test("an older or a missing database under newer vectors is found", async () => {
    const copy = copyOfHome(home);
    cpSync(databaseOf(earlier), databaseOf(copy));
    expect(await damageOf(copy)).toMatchObject([{ problem: expect.stringContaining("commits that the index lacks") }]);
    rmSync(databaseOf(copy));
    expect(await damageOf(copy)).toMatchObject([{ problem: expect.stringContaining("index.db is missing") }]);
  });
});
