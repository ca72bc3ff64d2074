import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { BUILD, MESSAGE, openExample, RUN } from "../agent/example.js";
import { configured, faultline, serve } from "../support/command-line.js";
import { temporaryFolder } from "../support/repository.js";
import { createRingProject, REPORT, TARGET } from "../support/ring-project.js";

const project = await createRingProject();
const env = configured({ repos: { ring: { targets: { asan: TARGET } } } });
const place = { home: project.home, env };
const MEND = ["replace", "ring.c", "--old", "<= slots", "--text", "< slots"];

test.each(["here", "on a server"])("the command line works a case %s", async (where) => {
  const server = where === "here" ? [] : ["--server", (await serve(place)).url];
  const run = (args: string[], input?: string) =>
    faultline([...args, ...server], where === "here" ? place : { home: temporaryFolder() }, input);
  const id = /Opened case (\w+)/.exec((await run(["case", "open", "-"], REPORT)).stdout)![1]!;
  expect((await run(["case", "run", id])).status).toBe(1);
  expect((await run(["case", "edit", id.slice(0, 6), ...MEND])).stdout).toContain("+\tfor (int i = 0; i < slots; i++)");
  expect((await run(["grep", "< slots", "--case", id])).stdout).toContain("ring.c:13");
  expect(await run(["case", "validate", id])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^crash-gone/),
  });

  const file = join(temporaryFolder(), "fix.patch");
  await run(["case", "finish", id, "--subject", "stop at the end", "--explanation", "It overran.", "-o", file]);
  expect((await run(["lines", "ring.c:13", "--patch", file])).stdout).toContain("i < slots");
  expect((await run(["case", "show", id])).stdout).toMatch(
    /run the reproducer without edits: crashed[\s\S]*replace ring.c[\s\S]*finish: patch/,
  );
  expect((await run(["case", "show", id, "--step", "1"])).stdout).toContain("heap-buffer-overflow");
  expect((await run(["case", "show", id, "--step", "3"])).stdout).toMatch(/\+.*i < slots[\s\S]*crash-gone/);
  expect((await run(["case", "show", id, "--step", "9"])).stderr).toContain("has no step 9");
});

test("a remote caller names a target, and never a command or a path", async () => {
  const { client, url } = await serve(place);
  const { case: id } = await client.cases("case-open", { report: REPORT, target: "none" });
  const post = (path: string, body: object) =>
    fetch(`${url}/v1/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const refused = [
    post("case-open", { report: REPORT, build: "true" }),
    post("case-open", { report: REPORT, repo: project.repository.path }),
    post("case-run", { case: id, build: "true", run: "true" }),
    post("case-finish", { case: id, unsandboxed: true }),
    post("case-edit", { case: "../runs", action: "undo" }),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([400, 404, 400, 400, 400]);
  expect(JSON.stringify(await client.cases("case-show", { case: id }))).not.toContain(project.repository.path);
});

test("a run of 0.1.0 opens as a case, which can be given a target and finished", async () => {
  // The same commits as the run was made on.
  const example = await openExample(({ git }) => {
    git("update-ref", "-d", "HEAD");
    git("rm", "-qrf", ".");
    git("am", "-q", "--committer-date-is-author-date", packageFile("examples/lru.mbox"));
  });
  const saved = packageFile("test/fixtures/formats/0.1.0/runs/3ff7e72486");
  const copy = join(example.home.home, "runs", "3ff7e72486");
  cpSync(saved, copy, { recursive: true });
  const { candidates, title } = JSON.parse(readFileSync(join(saved, "result.json"), "utf8"));
  expect(await example.onCase("case-show", { case: "3ff7" })).toMatchObject({
    title,
    edited: ["cache.c"],
    verdict: null,
  });
  expect((await example.onCase("case-diff", { case: "3ff7" })).diff).toBe(candidates[0].diff);

  const target = { build: BUILD, run: RUN, unsandboxed: true };
  expect((await example.onCase("case-validate", { case: "3ff7", ...target })).verdict).toBe("crash-gone");
  expect((await example.onCase("case-finish", { case: "3ff7", ...MESSAGE })).verdict).toBe("crash-gone");
  expect(readFileSync(join(copy, "result.json"))).toEqual(readFileSync(join(saved, "result.json")));
});

test("the help of fix starts with ten options", async () => {
  const [, first = ""] = /Start with these:\n(.*?)\n\n/s.exec((await faultline(["fix", "--help"], place)).stdout) ?? [];
  expect(first.match(/^ {2}-/gm)).toHaveLength(10);
});
