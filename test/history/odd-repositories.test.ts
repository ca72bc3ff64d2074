import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultline } from "../support/command-line.js";
import { createHome, type TestHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const subjects = async ({ ask }: TestHome, pattern: string, options = {}) =>
  (await ask("commits", { pattern, ...options })).results.map(({ subject }) => subject);

function threeCommits() {
  const repository = createRepository();
  repository.commit("one", { "a.c": "int first;\n", "b.c": "int other;\n" });
  repository.commit("two", { "a.c": "int second;\n", "b.c": "int another;\n" });
  repository.commit("three", { "b.c": "int third;\n" });
  return repository;
}

function clone(from: ReturnType<typeof createRepository>, ...options: string[]) {
  const path = join(temporaryFolder(), "project");
  from.git("config", "uploadpack.allowFilter", "true");
  from.git("clone", "-q", ...options, `file://${from.path}`, path);
  return path;
}

test("a new tag indexes only its new commits and files", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  await home.index(repository.path);
  repository.commit("four", { "b.c": "int fourth;\n" });
  expect(await home.index(repository.path)).toMatchObject({
    history: { commits: 4, added: 1 },
    code: { files: 2, parsed: 1 },
  });
  expect(await subjects(home, "third")).toEqual(["four", "three"]);
});

test("the user's git settings and attributes change nothing", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  const settings = {
    "diff.noprefix": "true",
    "color.ui": "always",
    "color.diff": "always",
    "core.pager": "false",
    "core.abbrev": "5",
    "core.bigFileThreshold": "1",
    "diff.renames": "false",
    "diff.external": "false",
    "diff.interHunkContext": "9",
    "diff.upper.textconv": "tr a-z A-Z <",
    "i18n.logOutputEncoding": "UTF-16",
    "log.showRoot": "false",
  };
  repository.commit("attributes", { ".gitattributes": "a.c diff=upper\nb.c -diff\n" });
  for (const [name, value] of Object.entries(settings)) repository.git("config", name, value);
  await home.index(repository.path);
  expect(await subjects(home, "int first")).toEqual(["two", "one"]);
  expect(await subjects(home, "int another")).toEqual(["three", "two"]);
});

test("a message in another encoding is found by its characters", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  const file = join(temporaryFolder(), "message");
  writeFileSync(file, Buffer.from("café crème", "latin1"));
  repository.git("config", "i18n.commitEncoding", "ISO-8859-1");
  repository.git("commit", "--allow-empty", "-F", file);
  await home.index(repository.path);
  expect(await subjects(home, "crème")).toEqual(["café crème"]);
});

test("lines that look like parts of a diff, odd paths and changes of type are read right", async () => {
  const [repository, home] = [createRepository(), createHome()];
  const odd = 'a "quoted"\tname é.c';
  repository.commit("add", {
    [odd]: "-- a/x\n++ b/x\n@@ -1 +1 @@\n#\ndiff --git a b\nlast",
    link: "was a file\n",
    z: "after\n",
  });
  rmSync(join(repository.path, "link"));
  symlinkSync("now-a-link", join(repository.path, "link"));
  repository.commit("change", { [odd]: "#\nlast\n", z: "later\n", binary: Buffer.from([0, 1]) });
  await home.index(repository.path);
  const { hunks } = await home.ask("show", { sha: "HEAD" });
  expect(hunks.map(({ path, removed, added }) => [path, removed, added])).toEqual([
    [odd, ["-- a/x", "++ b/x", "@@ -1 +1 @@"], []],
    [odd, ["diff --git a b", "last"], ["last"]],
    ["link", ["was a file"], ["now-a-link"]],
    ["z", ["after"], ["later"]],
  ]);
});

test("a shallow clone warns, and is whole once deepened and indexed again", async () => {
  const home = createHome();
  const path = clone(threeCommits(), "--depth=1");
  expect((await home.index(path)).notes).toEqual([expect.stringContaining("shallow")]);
  expect((await home.ask("commits", { pattern: "." })).notes).toEqual([expect.stringContaining("shallow")]);
  execFileSync("git", ["-C", path, "fetch", "-q", "--unshallow"]);
  expect((await home.index(path)).notes).toEqual([]);
  expect(await subjects(home, "second")).toEqual(["two"]);
});

test("a partial clone is not fetched from, and answers say what they lack", async () => {
  const home = createHome();
  const path = clone(threeCommits(), "--filter=blob:none", "--no-checkout");
  const { notes } = await home.index(path);
  expect(notes).toEqual([
    expect.stringMatching(/missing.*not searched: 2/),
    expect.stringContaining("missing from the clone"),
  ]);
  expect(await subjects(home, "two|third")).toEqual(["two"]);
  expect((await home.ask("show", { sha: "HEAD" })).files).toMatchObject([{ path: "b.c" }]);

  execFileSync("git", ["-C", path, "checkout", "-q", "main"]);
  await home.index(path);
  expect(await home.ask("grep", { pattern: "third" })).toMatchObject({ results: [{ path: "b.c" }], notes: [] });
});

test("a missing blob costs only its own file's diff", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  const oid = repository.git("rev-parse", "HEAD~2:a.c");
  rmSync(join(repository.path, ".git/objects", oid.slice(0, 2), oid.slice(2)));
  await home.index(repository.path);
  expect(await subjects(home, "int other")).toEqual(["two", "one"]);
  expect(await home.ask("commits", { pattern: "first" })).toMatchObject({
    results: [],
    notes: [expect.stringContaining("missing")],
  });
  expect(await home.ask("blame", { location: "a.c:1" })).toMatchObject({
    results: [{ sha: null }],
    notes: [expect.stringContaining("trail ends")],
  });
});

test("commits that were rewritten away are not shown, even with --all", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  repository.git("branch", "old", "HEAD~1");
  await home.index(repository.path, { rev: ["old"] });
  repository.git("commit", "--amend", "-m", "three, reworded");
  repository.git("reflog", "expire", "--expire=now", "--all");
  repository.git("gc", "-q", "--prune=now");
  expect((await home.index(repository.path)).history?.added).toBe(1);
  expect(await subjects(home, "three", { all: true })).toEqual(["three, reworded"]);
});

test("a diff past the limit is recorded by its files, and answers say so", async () => {
  const [repository, home] = [createRepository(), createHome()];
  const bulk = `${"needle ".repeat(2000)}\n`.repeat(1000);
  const huge = repository.commit("import", {
    ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`bulk${n}`, bulk])),
    "a.c": "int a;\n",
  });
  repository.commit("small", { "a.c": "int a;\nint needle;\n" });
  await home.index(repository.path);
  expect(await home.ask("commits", { pattern: "needle" })).toMatchObject({
    results: [{ subject: "small" }],
    notes: [expect.stringMatching(`over 64 MiB.*not searched: ${huge.slice(0, 12)}`)],
  });
  expect((await home.ask("show", { sha: huge })).files).toHaveLength(6);
  expect((await home.ask("blame", { location: "a.c:1" })).results[0]?.sha).toBe(huge);
});

test("a time without a zone is in UTC, and a day that does not exist is refused", async () => {
  const [repository, home] = [threeCommits(), createHome()];
  await home.index(repository.path);
  const since = (await home.ask("show", { sha: "HEAD" })).date.replace("Z", "");
  const { stdout } = await faultline(["commits", ".", "--since", since, "--json"], {
    home: home.home,
    env: { TZ: "Asia/Tokyo" },
  });
  expect(JSON.parse(stdout).results).toMatchObject([{ subject: "three" }]);
  await expect(subjects(home, ".", { since: "2023-02-30" })).rejects.toThrow("is not a date");
});

test("`introduced` says when a fix has more files than it reads", async () => {
  const [repository, home] = [createRepository(), createHome()];
  const files = (text: string) => Object.fromEntries(Array.from({ length: 51 }, (_, at) => [`${at}.c`, text]));
  repository.commit("add", files("int a;\n"));
  const sha = repository.commit("fix", files("long a;\n"));
  await home.index(repository.path);
  expect((await home.ask("introduced", { sha })).notes).toEqual([expect.stringContaining("first 50 files")]);
});
