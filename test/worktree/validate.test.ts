import { expect, test } from "vitest";
import { faultline } from "../support/command-line.js";
import { createRingProject, FAULTY, TARGET } from "../support/ring-project.js";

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
