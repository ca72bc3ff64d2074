import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createSleeper } from "../lab/processes.js";
import { createProject, QUICK_RUN, REPAIRED } from "../lab/project.js";
import { temporaryFolder } from "../support/repository.js";

const project = createProject();
const repair = { "table.c": REPAIRED };
const outside = temporaryFolder();
const secret = join(outside, "secret");
writeFileSync(secret, "swordfish\n");

test("AddressSanitizer works in it, on an input that the command names", async () => {
  const result = await project.validate(repair, { trusted: false, run: `grep -q sword ${secret} && ./prog` });
  expect(result).toMatchObject({ verdict: "crash-gone", sandboxed: true, baseline: { crash: { function: "total" } } });
});

test("an #include reads a file outside the tree only if it is exposed", async () => {
  const prying = { "table.c": `#include "${secret}"\n${REPAIRED}` };
  const hidden = await project.validate(prying, { trusted: false, run: undefined });
  expect(hidden).toMatchObject({ verdict: "build-failed", log: expect.stringContaining("No such file") });
  expect((await project.validate(prying, { trusted: false, run: undefined, expose: [outside] })).log).toContain(
    "swordfish",
  );
});

test("a command has no home folder, no secrets in its environment and nowhere else to write", async () => {
  vi.stubEnv("OPENAI_API_KEY", "swordfish");
  const command = `env; cat /proc/*/environ; ls -d ${homedir()} ${project.path}; touch ${outside}/made; false`;
  const { log } = await project.validate(repair, { trusted: false, run: undefined, test: command });
  expect(log).toContain("PATH=");
  expect(log).not.toContain("swordfish");
  expect(log.match(/ls: cannot access/g)).toHaveLength(2);
  expect(existsSync(join(outside, "made"))).toBe(false);
});

test("it has no network", async () => {
  const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const options = {
    run: undefined,
    test: `bash -c ': < /dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}'`,
  };
  expect((await project.validate(repair, options)).tests).toBe("passed");
  expect((await project.validate(repair, { ...options, trusted: false })).tests).toBe("failed");
});

test("nothing in it outlives a cancel", async () => {
  const { command, alive } = createSleeper();
  const cancel = new AbortController();
  const run = `setsid env -i ${command} & ${command}; ${QUICK_RUN}`;
  const running = project.validate(repair, { trusted: false, run, signal: cancel.signal });
  await expect.poll(alive, { timeout: 60_000 }).toBe(2);
  cancel.abort();
  await expect(running).rejects.toMatchObject({ name: "AbortError" });
  await expect.poll(alive).toBe(0);
});
