import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { failureOf } from "../../src/contract/errors.js";
import { faultline, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

test("every match is streamed with its context as git prints it, in a heap that could not hold them all", async () => {
  const [{ path, git, commit }, { home, index, ask }] = [createRepository(), createHome()];
  const lines = (file: number) =>
    Array.from({ length: 3000 }, (_, n) => (n % 11 < 7 ? `word ${file} ${n} ${"x".repeat(40)}\n` : "\n")).join("");
  commit("all", Object.fromEntries(Array.from({ length: 70 }, (_, file) => [`${file}.txt`, lines(file)])));
  await index(path, { only: ["code"] });
  const place = { home, env: { NODE_OPTIONS: "--max-old-space-size=96" } };
  const { stdout, stderr } = await faultline(["grep", ".", "-n", "0", "--context", "1"], place);
  expect(stdout === `${git("grep", "-n", "-C1", ".")}\n`, stderr).toBe(true);

  for (const pattern of ["word [12] ", "absent"]) {
    const streamed = await faultline(["grep", pattern, "-n", "0", "-C", "2", "--json"], place);
    expect(streamed.stdout).toBe(`${JSON.stringify(await ask("grep", { pattern, limit: 0, context: 2 }))}\n`);
  }
});

test("an upload that stalls is answered and dropped at the deadline", async () => {
  const { port } = await serve({ home: temporaryFolder() }, ["--deadline", "0.3"]);
  const starts = ["content-length: 1000\r\n\r\nBUG", "transfer-encoding: chunked\r\n\r\n3\r\nBUG\r\n"];
  for (const start of starts) {
    const socket = connect(Number(port), "127.0.0.1");
    await once(socket, "connect");
    socket.write(`POST /v1/parse HTTP/1.1\r\nhost: localhost\r\n${start}`);
    expect(await text(socket)).toMatch(/^HTTP\/1.1 504 .*body had not arrived/s);
  }
});

test("a home that cannot be made is named, with the remedy", async () => {
  const { path, commit } = createRepository();
  commit("one");
  // Even root cannot make a folder there.
  const outcome = await faultline(["index", path], { home: "/proc/faultline/home", cwd: path });
  expect(outcome).toMatchObject({ status: 3, stderr: expect.stringMatching(/read-only.*--home/) });
  const fromNode = new Error("ENOENT: no such file or directory, mkdir '/mnt/home/builds/locks'");
  expect(failureOf(fromNode).problem).toBe("The folder /mnt/home/builds/locks cannot be made: its place is read-only.");
});

test("what needs a file that a blobless clone lacks says so, and gives no verdict", async () => {
  const [{ path, git, commit }, { home, index, ask }] = [createRepository(), createHome()];
  for (const n of [1, 2, 3]) commit(`return ${n}`, { "a.c": `int f(void) { return ${n}; }\n` });
  git("config", "uploadpack.allowFilter", "true");
  const cwd = join(temporaryFolder(), "partial");
  git("clone", "-q", "--filter=blob:none", `file://${path}`, cwd);
  const patch = `${git("diff", "HEAD~2", "HEAD~")}\n`;
  const outcome = await faultline(
    ["validate", "-", "--rev", "HEAD~2", "--build", "true", "--run", "false"],
    { home, cwd },
    patch,
  );
  expect(outcome).toMatchObject({ status: 3, stderr: expect.stringMatching(/partial clone.*check the revision out/) });
  await index(cwd, { rev: ["HEAD~2"], only: ["code"] });
  await expect(ask("callees", { name: "f", rev: "HEAD~2" })).rejects.toThrow("missing from the clone");
});

test("replace refs are ignored, and `index` says so", async () => {
  const [{ path, git, commit }, { index, ask }] = [createRepository(), createHome()];
  for (const subject of ["one", "two"]) commit(subject);
  git("replace", "--graft", "HEAD");
  expect((await index(path)).notes).toEqual([expect.stringContaining("Replace refs are ignored")]);
  expect((await ask("commits", { pattern: "one" })).results).toHaveLength(1);
});
