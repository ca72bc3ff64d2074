import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultline } from "../support/command-line.js";
import { createRingProject, FAULTY, REPORT, TARGET } from "../support/ring-project.js";

const { repository, home } = await createRingProject();
const run = (...args: string[]) => faultline([...args, "--worktree"], { home, cwd: repository.path });
const validate = (...args: string[]) => run("validate", "--build", TARGET.build, "--run", TARGET.run, ...args);

test("validate and review take the uncommitted changes as their patch", async () => {
  expect(await validate()).toMatchObject({ status: 2, stderr: expect.stringContaining("no uncommitted changes") });
  repository.write({ "ring.c": FAULTY.replace("i <= slots", "i < slots") });
  expect(await validate()).toMatchObject({ status: 0, stdout: expect.stringMatching(/^crash-gone/) });
  expect((await validate("--rev", "v1")).stderr).toContain("--rev names another commit");
  expect((await validate("ring.c")).stderr).toContain("takes the place of a patch");
  expect((await run("review")).stdout).toMatch(/function ring_sum .* modified/);
});

test("review takes a case's edits as its patch, and not the working tree's", async () => {
  const ask = (...args: string[]) => faultline(args, { home, cwd: repository.path });
  writeFileSync(join(home, "report.txt"), REPORT);
  const { case: id } = JSON.parse((await ask("case", "open", join(home, "report.txt"), "--json")).stdout);
  await ask("case", "edit", id, "replace", "ring.c", "--old", "calloc(slots,", "--text", "calloc(slots + 1,");
  const { stdout } = await ask("review", "--case", id);
  expect(stdout).toMatch(/function ring_alloc .* modified/);
  expect(stdout).not.toMatch(/function ring_sum .* modified/);
});
