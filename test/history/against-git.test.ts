import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { FUNCTIONS, generateHistory } from "../support/generated-history.js";
import { temporaryFolder } from "../support/repository.js";

const PATTERNS = [
  "kfree",
  "mutex_(un)?lock\\(item_[0-9]*7\\)",
  "^int ",
  "item_1[0-9]\\);$",
  "a",
  "naïve",
  "tidy (alpha|beta)$",
  "absent",
];
const shasOf = ({ results }: { results: { sha: string | null }[] }) => results.map(({ sha }) => sha);

describe.each([1, 2, 3])("generated history %i", (seed) => {
  const repository = generateHistory(seed);
  const { index, ask } = createHome();
  const log = (...args: string[]) =>
    repository
      .git("log", "-s", "--format=%H", ...args)
      .split("\n")
      .filter(Boolean);
  beforeAll(() => index(repository.path, { rev: ["main", "v2"] }));

  test("commits has the hits of git log -G and --grep, in git's order", async () => {
    for (const rev of ["main", "v2"]) {
      for (const pattern of PATTERNS) {
        expect(shasOf(await ask("commits", { pattern, rev, in: "diff", limit: 0 })), pattern).toEqual(
          log(`-G${pattern}`, rev),
        );
        expect(shasOf(await ask("commits", { pattern, rev, in: "message", limit: 0 })), pattern).toEqual(
          log("-E", `--grep=${pattern}`, rev),
        );
      }
    }
  });

  test("its filters agree with git's", async () => {
    const search = async (filter: object) =>
      shasOf(await ask("commits", { pattern: "lock", in: "diff", limit: 0, ...filter }));
    expect(await search({ path: ["net"] })).toEqual(log("-Glock", "--full-history", "--", "net"));
    expect(await search({ range: "v1..v4" })).toEqual(log("-Glock", "v1..v4"));
    expect(await search({ rev: "v2", all: true })).toEqual(log("-Glock", "--all"));
    expect(await search({ since: "2020-09-14", until: "2020-09-14" })).toEqual(
      log("-Glock", "--since=2020-09-14T00:00:00Z", "--until=2020-09-14T23:59:59Z"),
    );
    expect(await search({ author: "EXAMPLE.org" })).toEqual(log("-Glock"));
    expect(await search({ author: "nobody" })).toEqual([]);
  });

  test("blame agrees with git blame on every line", async () => {
    for (const path of ["core.c", "net/the socket.c"]) {
      const expected = repository
        .git("blame", "-ls", "--root", path)
        .split("\n")
        .map((line) => line.slice(0, 40));
      expect(shasOf(await ask("blame", { location: `${path}:1-9999` }))).toEqual(expected);
    }
  });

  test("history lists the commits of git log -L", async () => {
    for (const name of FUNCTIONS) {
      const merges = log("--merges");
      const plain = (shas: (string | null)[]) => shas.filter((sha) => !merges.includes(sha!)).sort();
      const expected = log(`-L/^int ${name}(/,/^}/:${repository.fileOf(name)}`);
      expect(plain(shasOf(await ask("history", { name, limit: 0 }))), name).toEqual(plain(expected));
    }
  });

  test("an index that holds later commits answers for v2 as one that never saw them", async () => {
    const early = join(temporaryFolder(), "project");
    repository.git("clone", "-q", "--no-local", "--single-branch", "--branch=v2", ".", early);
    const innocent = createHome();
    await innocent.index(early, { rev: ["v2"] });
    const sha = log("--no-merges", "v2")[0]!;
    const questions = [
      ["commits", { pattern: "lock", limit: 0 }],
      ["commits", { pattern: "item", symbol: "gamma" }],
      ["history", { name: "gamma" }],
      ["blame", { location: "alpha", pastCleanups: true }],
      ["show", { sha }],
      ["links", { sha }],
      ["introduced", { sha }],
      ["grep", { pattern: "kfree" }],
    ] as const;
    for (const [name, request] of questions) {
      const scoped = { ...request, rev: "v2" };
      const [knowing, expected] = [await ask(name, scoped), await innocent.ask(name, scoped)];
      expect(knowing, name).toEqual(expected);
    }
    await expect(ask("show", { sha: log("main")[0]!, rev: "v2" })).rejects.toMatchObject({ code: "not-found" });
  });
});
