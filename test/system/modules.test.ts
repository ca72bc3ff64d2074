import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { createTwoFilesPatch } from "diff";
import { describe, expect, test } from "vitest";
import { runOnce } from "../../src/contract/operations/run.js";
import { packageFile } from "../../src/data/package-file.js";
import { runTarget } from "../../src/lab/operations.js";
import { createProject } from "../lab/project.js";
import { temporaryFolder } from "../support/repository.js";

// An out-of-tree module on Debian's own kernel, so nothing here waits for a kernel build.

const kernel = readdirSync("/lib/modules").findLast((release) => release.endsWith("-cloud-amd64")) ?? "none";
const SOUND = readFileSync(packageFile("test/fixtures/kernel/shelf.c"), "utf8");
const CHECK = "\tif (slot >= ARRAY_SIZE(labels) || !labels[slot])\n";
const FAULTY = SOUND.replace(CHECK, "\tif (slot >= ARRAY_SIZE(labels))\n");
const project = createProject({ "driver/Kbuild": "obj-m := shelf.o\n", "driver/shelf.c": SOUND });
const culprit = project.commit("shelf: every slot has a label", { "driver/shelf.c": FAULTY });
const scratch = temporaryFolder();
const target = { kernel, module: "driver", memory: 1024, cpus: 1 };
const flags = ["--kernel", kernel, "--module", "driver", "--memory", "1024", "--cpus", "1"];
const cli = [packageFile("dist/cli/main.js"), "--home", project.home];

function file(name: string, text: string) {
  mkdirSync(dirname(join(scratch, name)), { recursive: true });
  writeFileSync(join(scratch, name), text, { mode: 0o755 });
  return join(scratch, name);
}
const script = (body: string) => file("repro.sh", `#!/bin/sh\n${body}\n`);
const CRASHING = "modprobe shelf\necho loaded\necho 2 > /sys/module/shelf/parameters/pick\ntrue";
const run = (input: object) =>
  runTarget(runOnce.input.parse({ ...target, ...input }), { home: project.home, cwd: project.path });

test("from a run's console to a validated patch, with no model", async () => {
  const crashed = await run({ repro: script(CRASHING) });
  expect(crashed).toMatchObject({
    outcome: "crashed",
    output: "loaded\n",
    exitStatus: null,
    crashes: [{ function: "shelf_label" }],
  });

  const faultline = async (...args: string[]) =>
    JSON.parse(
      (await promisify(execFile)(process.execPath, [...cli, ...args, "--json"], { cwd: project.path })).stdout,
    );
  await faultline("index", ".", "--only", "code,history");
  const result = await faultline("fix", file("report.txt", crashed.console), ...flags, "--repro", script(CRASHING));
  expect(result).toMatchObject({ verdict: "crash-gone", reach: { reached: ["shelf_label", "shelf_pick"] } });
  expect(result.patch).toContain(culprit.slice(0, 12));
});

test("a module's patch that skips the work is seen to", async () => {
  const skipping = FAULTY.replace("= shelf_label(slot)", "= slot == 2 ? 0 : shelf_label(slot)");
  const options = { ...target, build: undefined, run: undefined, repro: script(CRASHING), trusted: false };
  expect(
    await project.validate(createTwoFilesPatch("a/driver/shelf.c", "b/driver/shelf.c", FAULTY, skipping), options),
  ).toMatchObject({
    verdict: "crash-gone",
    concerns: [{ kind: "path-not-reached" }],
  });
});

test("the working tree is laid over HEAD, with files that are not UTF-8, and the repository is left alone", async () => {
  project.write({ "driver/shelf.c": `#include "new.h"\n${SOUND}` });
  writeFileSync(join(project.path, "driver/new.h"), Buffer.from("/* caf\xe9 */\n", "latin1"));
  const before = [project.git("count-objects"), project.git("status", "--porcelain")];
  expect((await run({ repro: script(CRASHING), worktree: true })).outcome).toBe("clean");
  expect([project.git("count-objects"), project.git("status", "--porcelain")]).toEqual(before);
  project.git("stash", "-u");
});

describe("a reproducer", () => {
  test("that calls a missing command has not run clean, even if it hides that", async () => {
    expect(await run({ repro: script("sh -c -- 'mkfs.unknown /dev/vda 2>/dev/null'\nexit 0") })).toMatchObject({
      outcome: "not-started",
      summary: expect.stringMatching(/no command mkfs\.unknown.*--with/),
    });
  });

  test("gets new random numbers from the same snapshot, and its own output is no crash", async () => {
    const repro = script("echo 'BUG: KASAN: only printed'; head -c 16 /dev/urandom | md5sum; exit 3");
    const [one, other] = [await run({ repro }), await run({ repro })];
    expect(one).toMatchObject({ outcome: "clean", exitStatus: 3 });
    expect(one.output).not.toBe(other.output);
  });

  test("as a folder has its data, disks, swap, network devices and the host's programs", async () => {
    const image = file("image", "original".padEnd(2 ** 20));
    file("folder/data/greeting", "hello\n");
    const steps = [
      ...["cat data/greeting", "df -T . | grep -o ext4", "head -c 8 /dev/vda; echo", "echo changed > /dev/vda; sync"],
      ...["mkfs.ext4 -q /dev/vdb; mount /dev/vdb /mnt; ls /mnt", "grep -c vd /proc/swaps"],
      ...["ip netns add far", "ip link add near type veth peer name end netns far", "ip -br link | cut -c1-4"],
    ];
    file("folder/run", `#!/bin/sh -e\n${steps.join("\n")}\n`);
    const result = await run({
      repro: join(scratch, "folder"),
      disk: [image, "64M"],
      swap: 32,
      with: ["ip", "mkfs.ext4"],
    });
    expect(result).toMatchObject({ exitStatus: 0, output: "hello\next4\noriginal\nlost+found\n1\nlo  \nnear\n" });
    expect(readFileSync(image, "utf8").trim()).toBe("original");
  });

  test("may be a 32-bit program", async () => {
    const repro = file("small.c", "int main(void) { return sizeof(long); }\n");
    expect((await run({ repro, reproFlag: ["-m32"] })).exitStatus).toBe(4);
  });

  test("that waits on its own FUSE mount has not hung", async () => {
    const waiting = "exec 3<>/dev/fuse\nmount -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 own /mnt && ls /mnt";
    expect(await run({ repro: script(waiting), timeout: 3 })).toMatchObject({ outcome: "clean", exitStatus: null });
    expect((await run({ repro: script("mkfifo pipe; cat pipe"), timeout: 3 })).summary).toContain("hung");
  });

  test("is outlasted by a kernel task that a watchdog reports later", async () => {
    const repro = script("echo 2 > /proc/sys/kernel/hung_task_timeout_secs; modprobe shelf stall=1");
    expect((await run({ repro })).crashes[0]).toMatchObject({ kind: "hung-task", function: "shelf_stall" });
  });

  test("may be a kselftest, and one that skips has not run", async () => {
    const suite = "linux/tools/testing/selftests";
    file(`${suite}/kselftest.h`, "#define KSFT_SKIP 4\n");
    file(`${suite}/shelf/Makefile`, "$(OUTPUT)/%: %.c\n\t$(CC) -o $@ $<\n");
    const test = (name: string, status: string) =>
      file(
        `${suite}/shelf/${name}.c`,
        `#include <stdio.h>\n#include "../kselftest.h"\nint main(void) { puts("${name}"); return ${status}; }\n`,
      );
    expect(await run({ repro: test("passes", "0") })).toMatchObject({ outcome: "clean", output: "passes\n" });
    expect(await run({ repro: test("skips", "KSFT_SKIP") })).toMatchObject({ outcome: "not-started" });
  });
});

test("--build makes the module, and its programs run in the guest", async () => {
  const build = `make -C "$KDIR" M="$PWD/driver" modules && echo 'int main(void) { return 9; }' | cc -xc -o shelfctl -`;
  expect((await run({ build, repro: script("insmod ./shelf.ko && shelfctl") })).exitStatus).toBe(9);
});

test("--shell gives a prompt", () => {
  const input = "modprobe shelf; echo $((6 * 7))-$(cat /sys/module/shelf/initstate); exit 5\n";
  const argv = [...cli, "run", ...flags, "--shell", "--json"];
  const result = JSON.parse(
    execFileSync(process.execPath, argv, { cwd: project.path, input, encoding: "utf8", stdio: "pipe" }),
  );
  expect(result).toMatchObject({ exitStatus: 5, console: expect.stringContaining("42-live") });
});

test("--gdb waits for a debugger", async () => {
  const child = spawn(process.execPath, [...cli, "run", ...flags, "--repro", script("exit 0"), "--gdb"], {
    cwd: project.path,
  });
  let said = "";
  child.stderr.on("data", (text) => {
    said += text;
  });
  const ended = once(child, "exit");
  await expect.poll(() => said, { timeout: 120_000 }).toMatch(/Start one with: .*\n/);
  const command = /Start one with: (.*)/.exec(said)?.[1];
  const { stdout } = await promisify(execFile)("sh", ["-c", `${command} -batch -ex 'info registers rip' -ex detach`]);
  expect(stdout).toMatch(/rip +0xffffffff/);
  expect(await ended).toEqual([0, null]);
});
