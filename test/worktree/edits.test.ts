import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { diffWorktree } from "../../src/data/git/worktree-diff.js";
import { faultline, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const calling = (name: string, callee = "leaf") => `int ${name}(void)\n{\n\treturn ${callee}();\n}\n`;

async function indexed() {
  const [repository, home] = [createRepository(), createHome()];
  repository.commit("start", {
    ".gitignore": "/build/\n*.gen.c\n",
    "leaf.c": "int leaf(void) { return 0; }\n",
    "fs/kept.c": calling("kept"),
    "fs/edited.c": calling("before"),
    "fs/deleted.c": calling("deleted"),
    "fs/moved.c": calling("moved"),
  });
  await home.index(repository.path, { only: ["code"] });
  return { ...repository, ...home };
}

const stateOf = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map(
    (file) => `${file} ${statSync(join(folder, file), { throwIfNoEntry: false })?.ctimeMs}`,
  );

test("every code query answers as it would once the changes were committed, and nothing is written", async () => {
  const { path, git, write, commit, ask, home } = await indexed();
  git("mv", "fs/moved.c", "fs/renamed.c");
  write({
    "fs/edited.c": `\n${calling("after")}`,
    "fs/deleted.c": null,
    "new folder/é.c": `${calling("added", "after")}SYSCALL_DEFINE0(made) { return leaf(); }`,
    "image.bin": "leaf\0",
    "build/ignored.c": calling("ignored"),
    "ignored.gen.c": calling("ignored"),
  });
  symlinkSync("leaf.c", join(path, "link.c"));
  const questions = [
    ["def", { name: "sys_made" }],
    ["def", { name: "before" }],
    ["callers", { name: "leaf" }],
    ["callees", { name: "added" }],
    ["refs", { name: "leaf" }],
    ["call-paths", { from: "added", to: "leaf" }],
    ["outline", { path: "new folder/é.c" }],
    ["lines", { path: "fs/edited.c" }],
    ["at", { location: "fs/edited.c:3" }],
    ["grep", { pattern: "leaf", context: 1 }],
  ] as const;
  const answers = async (asker: typeof ask, scope = {}) => {
    const found = [];
    for (const [name, input] of questions) found.push((await asker(name, { ...input, ...scope })).results);
    return found;
  };

  const before = stateOf(path);
  const laid = await answers(ask, { worktree: true });
  // Another process reads the facts that this one saved.
  const { stdout, stderr } = await faultline(["callers", "leaf", "--worktree", "--json"], {
    home,
    cwd: join(path, "fs"),
  });
  expect(JSON.parse(stdout), stderr).toMatchObject({
    results: JSON.parse(JSON.stringify(laid[2])),
    notes: [expect.stringContaining("and 3 more")],
  });
  expect(await ask("compare", { name: "after", base: "HEAD", worktree: true })).toMatchObject({ change: "added" });
  expect(stateOf(path)).toEqual(before);

  commit("all of it");
  const clean = createHome();
  await clean.index(path, { only: ["code"] });
  expect(laid).toEqual(await answers(clean.ask));
  expect(laid[2]).toMatchObject([{ name: "after" }, { name: "kept" }, { name: "moved" }, { name: "sys_made" }]);
});

test("an answer from a modified file says so, and no other does", async () => {
  const { git, write, ask } = await indexed();
  const notes = async (name: string, scope = {}) => (await ask("def", { name, ...scope })).notes;
  write({ "fs/edited.c": calling("beforX"), "fs/deleted.c": null });
  const said = (path: string) => [expect.stringMatching(new RegExp(`^${path} is modified.*--worktree`))];
  expect(await notes("before")).toEqual(said("fs/edited.c"));
  expect(await notes("deleted", { rev: "main" })).toEqual(said("fs/deleted.c"));
  expect(await notes("kept")).toEqual([]);
  expect(await notes("before", { rev: git("rev-parse", "HEAD") })).toEqual([]);

  // Once a file is some seconds old, what was found is remembered until it is written again.
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect([await notes("kept"), await notes("kept")]).toEqual([[], []]);
  write({ "fs/kept.c": "" });
  expect([await notes("kept"), await notes("kept")]).toEqual([said("fs/kept.c"), said("fs/kept.c")]);

  git("config", "core.autocrlf", "true");
  git("checkout", "--", ".");
  expect(await notes("before")).toEqual([]);
  git("sparse-checkout", "set", "elsewhere");
  expect([await notes("kept"), await notes("kept", { worktree: true })]).toEqual([[], []]);
});

test("no program that the repository's config names is run, and no link is followed", async () => {
  const { path, git, write, ask } = await indexed();
  const [marker, outside] = [join(temporaryFolder(), "ran"), temporaryFolder()];
  for (const key of ["filter.a=b.clean", "filter.other.process", "core.fsmonitor"])
    git("config", key, `touch ${marker}`);
  git("config", "filter.other.required", "true");
  // At the same size, git has to read a file to know whether it has changed.
  write({
    ".gitattributes": "leaf.c filter=a=b\n.gitignore filter=other\n",
    "leaf.c": "int leaf(void) { return 1; }\n",
  });
  write({ ".gitignore": "/built/\n*.gen.c\n" });
  writeFileSync(join(outside, "kept.c"), calling("outside"));
  rmSync(join(path, "fs"), { recursive: true });
  symlinkSync(outside, join(path, "fs"));

  expect((await ask("grep", { pattern: "return", worktree: true })).results).toMatchObject([{ path: "leaf.c" }]);
  expect((await ask("def", { name: "leaf" })).notes).toEqual([expect.stringContaining("modified")]);
  expect(await diffWorktree(path)).toContain("b/leaf.c");
  expect(existsSync(marker)).toBe(false);
});

test("it is refused over another commit and where nothing is checked out, and needs no cache", async () => {
  const { path, git, write, commit, ask, index, home } = await indexed();
  writeFileSync(join(home, "worktrees"), "not a folder");
  commit("second");
  write({ "new.c": calling("fresh") });
  expect((await ask("def", { name: "fresh", worktree: true })).results).toHaveLength(1);
  await expect(ask("def", { name: "leaf", rev: "HEAD~", worktree: true })).rejects.toThrow("lies over HEAD");
  const bare = join(temporaryFolder(), "bare.git");
  git("clone", "-q", "--bare", path, bare);
  await index(bare, { only: ["code"] });
  await expect(ask("def", { name: "leaf", repo: "bare", worktree: true })).rejects.toThrow("No files are checked out");
});

test("a server sees each change at its next query, over HTTP and MCP", async () => {
  const { path, git, write, commit, home } = await indexed();
  const { client, url } = await serve({ home });
  const changes: (() => unknown)[] = [
    () => {},
    () => write({ "fs/edited.c": calling("first") }),
    () => write({ "fs/edited.c": calling("again") }),
    () => write({ "fs/kept.c": calling("other") }),
    () => mkdirSync(join(path, "a/b"), { recursive: true }),
    () => write({ "a/b/deep.c": calling("deep"), "build/out.c": calling("out") }),
    () => renameSync(join(path, "a"), join(path, "c")),
    () => write({ "c/b/later.c": calling("later") }),
    () => write({ ".gitignore": "" }),
    () => write({ "build/more.c": calling("more") }),
    () => write({ ".git/info/exclude": "more.c\n" }),
    () => commit("all"),
    () => rmSync(join(path, "c"), { recursive: true }),
    () => git("reset", "-q", "--hard", "HEAD~"),
  ];
  for (const change of changes) {
    change();
    const { results } = await client.query("grep", { pattern: "^int", worktree: true });
    const expected = execFileSync("git", ["grep", "--untracked", "^int"], { cwd: path, encoding: "utf8" });
    expect(results.map(({ path, text }) => `${path}:${text}\n`).join(""), String(change)).toBe(expected);
  }

  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
  write({ "last.c": calling("last") });
  const { content } = await mcp.callTool({ name: "def", arguments: { name: "last", worktree: true } });
  expect(content).toMatchObject([{ text: expect.stringContaining("last.c:1: function last") }]);
  await mcp.close();
});
