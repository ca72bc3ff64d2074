import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { caseIds } from "../../src/data/cases/saved-case.js";
import { migrateRecord, type RecordMigration } from "../../src/data/formats.js";
import { Database } from "../../src/data/index/database.js";
import { INDEX_FORMAT } from "../../src/data/index/schema.js";
import { JobStore } from "../../src/data/job-store.js";
import { packageFile } from "../../src/data/package-file.js";
import { listRuns, readRun } from "../../src/data/runs/read-runs.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { copyOfHome, damageOf, expectIntact } from "../support/releases.js";
import { createRepository } from "../support/repository.js";

const FIXTURES = packageFile("test/fixtures/formats");
const homes = readdirSync(FIXTURES, { withFileTypes: true }).flatMap((entry) =>
  entry.isDirectory() ? entry.name : [],
);
const copyOf = (name = "0.1.0") => copyOfHome(join(FIXTURES, name));
const databaseOf = (home: string) => join(home, "indexes/lru/index.db");

describe.each(homes)("the home that version %s wrote", (name) => {
  test("is intact, and answers from its code, history and vectors", async () => {
    const { home, ask } = createHome(copyOf(name));
    await expectIntact(home);
    expect((await ask("def", { name: "drop_oldest" })).results).toMatchObject([{ path: "cache.c", kind: "function" }]);
    expect((await ask("callers", { name: "drop_oldest" })).results).toMatchObject([
      { name: "cache_put" },
      { name: "cache_clear" },
    ]);
    expect((await ask("grep", { pattern: "void drop_old" })).results).toMatchObject([{ path: "cache.c" }]);
    const first = { subject: "cache: add a cache of bounded size" };
    const sweep = expect.objectContaining({ subject: expect.stringContaining("one sweep") });
    expect((await ask("commits", { pattern: "drop_oldest", in: "diff" })).results).toMatchObject([first]);
    expect((await ask("history", { name: "drop_oldest" })).results.at(-1)).toMatchObject(first);
    // The word is in no commit, so only the vectors can find it.
    const { semantic, results } = await ask("similar", { text: "broom" });
    expect([semantic, results[0]]).toEqual([true, sweep]);
  });

  test("shows its saved run with every step", () => {
    const home = copyOf(name);
    const [{ id }] = listRuns(home, { limit: 0 }).results as [{ id: string }];
    const steps = readFileSync(join(home, "runs", id, "events.jsonl"), "utf8")
      .trim()
      .split("\n");
    expect(readRun(home, { id })).toMatchObject({
      status: "finished",
      events: { length: steps.length },
      result: { verdict: "crash-gone", patch: expect.stringContaining("diff --git a/cache.c") },
    });
  });
});

describe.each(homes.filter((name) => name !== "0.1.0"))("what version %s saved beside its runs", (name) => {
  test("its case has the verdict and the mail", async () => {
    const home = copyOf(name);
    const [id = ""] = caseIds(home);
    const { stdout } = await faultline(["case", "show", id], { home });
    expect(stdout).toContain("validate: crash-gone");
    expect(stdout).toContain("diff --git a/cache.c");
  });

  test("its job is listed", () => {
    const store = new JobStore(copyOf(name));
    onTestFinished(() => store.close());
    expect(store.list(-1, undefined)).toMatchObject([{ kind: "index", repo: "lru", state: "done" }]);
  });
});

describe("migrations", () => {
  function withMigrations(...scripts: string[]) {
    const migrations = INDEX_FORMAT.migrations as string[];
    const { length } = migrations;
    migrations.push(...scripts);
    onTestFinished(() => void migrations.splice(length));
  }

  const formatOf = (home: string) => {
    const sqlite = new Sqlite(databaseOf(home), { readonly: true });
    onTestFinished(() => void sqlite.close());
    return sqlite.pragma("user_version", { simple: true });
  };
  const migrate = (home: string) => new Database(databaseOf(home), "write").close();

  test("a query leaves an older index as it is, so that it works on a read-only volume", async () => {
    const { home, ask } = createHome(copyOf());
    expect((await ask("grep", { pattern: "void drop_old" })).results).toHaveLength(1);
    expect(formatOf(home)).toBe(1);
  });

  test("indexing migrates it, and a reader that had it open finds what is added", async () => {
    const { home, ask, index } = createHome(copyOf());
    const before = await ask("commits", { pattern: "drop_oldest", in: "diff" });
    const repository = createRepository("lru");
    repository.git("am", "-q", "--committer-date-is-author-date", packageFile("examples/lru.mbox"));
    writeFileSync(join(home, "indexes/lru/repository-path"), repository.path);
    await ask("revisions", {});
    const header = Array.from({ length: 20_000 }, (_, n) => `#define REGISTER_${n} ${n}\n`).join("");
    repository.commit("add two headers", { "one.h": header, "two.h": `\n${header}`, "three.txt": header });
    await index(repository.path);

    expect(formatOf(home)).toBe(2);
    expect((await ask("def", { name: "REGISTER_19000" })).results).toMatchObject([
      { path: "one.h", startLine: 19_001 },
      { path: "two.h", startLine: 19_002 },
    ]);
    expect((await ask("commits", { pattern: "REGISTER_19000" })).results[0]!.matches).toHaveLength(3);
    const old = await ask("commits", { pattern: "drop_oldest", in: "diff", rev: before.commit });
    expect(old.results).toEqual(before.results);
    await expectIntact(home);
  });

  test("damage from before it is still found", async () => {
    const home = copyOf();
    new Sqlite(databaseOf(home)).exec("UPDATE commits SET subject = 'invented'").close();
    migrate(home);
    expect(await damageOf(home)).toMatchObject([{ problem: expect.stringContaining("changed in commits") }]);
  });

  test("one that fails changes nothing", () => {
    const home = copyOf();
    withMigrations("NOT SQL");
    expect(() => migrate(home)).toThrow("syntax error");
    expect(readFileSync(databaseOf(home)).equals(readFileSync(databaseOf(join(FIXTURES, "0.1.0"))))).toBe(true);
  });

  test("a record takes only the steps after its own format", () => {
    const steps = ["a", "b"].map(
      (step): RecordMigration =>
        (record) => ({ ...record, steps: record.steps + step }),
    );
    expect(migrateRecord({ format: 1, steps: "" }, steps, "it")).toEqual({ format: 3, steps: "ab" });
    expect(migrateRecord({ format: 2, steps: "" }, steps, "it")).toEqual({ format: 3, steps: "b" });
  });
});

describe("a newer format", () => {
  test("of an index is refused by readers and writers, and left as it is", async () => {
    const home = copyOf();
    new Sqlite(databaseOf(home)).exec("PRAGMA user_version = 99").close();
    const before = readFileSync(databaseOf(home));
    for (const args of [["def", "main"], ["verify"], ["remove", "HEAD"], ["index", "lru", "--only", "embeddings"]]) {
      expect(await faultline(args, { home })).toMatchObject({
        status: 3,
        stderr: expect.stringMatching(/A newer Faultline wrote .*index.db: it has format 99.* Upgrade Faultline/),
      });
    }
    expect(readFileSync(databaseOf(home)).equals(before)).toBe(true);
  });

  test("of the list of jobs is refused, as is a damaged one", () => {
    const file = join(copyOf(), "jobs.sqlite");
    new Sqlite(file).exec("PRAGMA user_version = 99").close();
    expect(() => new JobStore(join(file, ".."))).toThrow(/format 99/);
    writeFileSync(file, "not a database");
    expect(() => new JobStore(join(file, ".."))).toThrow(/is damaged.*Delete it/);
  });
});

test("the native packages of LanceDB have the version of its bundled JavaScript", () => {
  const { devDependencies, optionalDependencies } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
  expect([...new Set(Object.values(optionalDependencies))]).toEqual([devDependencies["@lancedb/lancedb"]]);
});
