import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { runOnce } from "../../src/contract/operations/run.js";
import type { TargetOptions } from "../../src/contract/operations/validation.js";
import type { Supervision } from "../../src/contract/progress.js";
import { packageFile } from "../../src/data/package-file.js";
import { openValidator } from "../../src/lab/open-validator.js";
import { runTarget, runValidate } from "../../src/lab/operations.js";
import { requireTarget } from "../../src/lab/read-target.js";
import { faultline } from "../support/command-line.js";
import { temporaryFolder } from "../support/repository.js";
import { createLinuxTree, FAULTY_LINES, SOUND_LINE } from "./linux-tree.js";

const fixture = (name: string) => packageFile(`test/fixtures/kernel/${name}`);
const repro = fixture("pipe.c");
const reportFile = fixture("pipe-report.txt");
const report = readFileSync(reportFile, "utf8");
const scratch = temporaryFolder();
const config = join(scratch, "pipe.config");
/** A home that is kept between runs saves the kernel build. In a new one, ccache could only cost time. */
const home = process.env.FAULTLINE_TEST_HOME ?? temporaryFolder();
let linux: ReturnType<typeof createLinuxTree>;

beforeAll(async () => {
  if (!process.env.FAULTLINE_TEST_HOME) vi.stubEnv("CCACHE_DISABLE", "1");
  linux = createLinuxTree();
  const written = await faultline(["config", reportFile], { home, cwd: linux.path });
  expect(written.status, written.stderr).toBe(0);
  writeFileSync(config, `${written.stdout}\nCONFIG_LKDTM=y\nCONFIG_TEST_STATIC_KEYS=m\n`);
});

function file(name: string, text: string) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

function validate(patch: string, options: TargetOptions = {}, supervision: Supervision = {}) {
  const input = { patch, report, config, repro, runs: 1, ...options };
  return runValidate(input, { home, cwd: linux.path, trusted: false, ...supervision });
}
const replaceFault = (lines: string) => linux.patch("fs/pipe.c", FAULTY_LINES, lines);

// These come first, while the tree's build is still that of the unpatched kernel.
describe("an unpatched kernel", () => {
  async function baseline(body: string, options: TargetOptions = {}) {
    const source = `#include <fcntl.h>\n#include <unistd.h>\n#include <sys/reboot.h>\nint main(void) { ${body} }\n`;
    const target = await requireTarget({ config, repro: file("repro.c", source), attempts: 1, ...options });
    const commit = linux.git("rev-parse", "HEAD");
    return (await openValidator(home, {})).baseline({ repo: linux.path, commit, target, trusted: true });
  }

  test("that crashes in another way is not-reproduced, and shown", async () => {
    const provoke = 'write(open("/sys/kernel/debug/provoke-crash/DIRECT", O_WRONLY), "WARNING", 7);';
    const other = file("other.c", `#include <fcntl.h>\n#include <unistd.h>\nint main(void) { ${provoke} }\n`);
    const result = await validate(replaceFault(SOUND_LINE), { repro: other, attempts: 1 });
    expect(result).toMatchObject({ verdict: "not-reproduced", baseline: { crash: { kind: "warning" } } });
    expect(result.log).toContain("lkdtm_WARNING");
  });

  test("that goes away in silence has not run clean", async () => {
    expect(await baseline("reboot(RB_AUTOBOOT);")).toMatchObject({ reproduced: false, cleanRuns: 0, runs: 1 });
  });

  test("runs a reproducer that needs x86-64-v2", async () => {
    expect(await baseline('asm volatile("popcnt %eax, %eax; pcmpgtq %xmm0, %xmm0"); return 7;')).toMatchObject({
      summary: expect.stringContaining("status 7"),
    });
  });

  test("that QEMU will not start is a broken environment", async () => {
    await expect(baseline("", { qemuArg: ["-device no-such-device"] })).rejects.toMatchObject({
      exitCode: 3,
      message: expect.stringContaining("no-such-device"),
    });
  });

  test("needs a reproducer that compiles", async () => {
    await expect(baseline("oops;")).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining("oops") });
  });
});

test("from a report to a patch that git am takes, with no model", async () => {
  const answerOf = async (...args: string[]) => JSON.parse((await faultline([...args, "--json"], { home })).stdout);
  await answerOf("index", linux.path, "--only", "code,history");
  const result = await answerOf("fix", reportFile, "--repo", linux.path, "--config", config, "--repro", repro);
  expect(result).toMatchObject({ verdict: "crash-gone", concerns: [] });
  expect(result.reach.reached).toEqual(expect.arrayContaining(["pipe_write", "pipe_resize_ring", "pipe_fcntl"]));
  expect(result.patch).toContain(linux.culprit.slice(0, 12));

  linux.git("am", file("fix.patch", result.patch));
  expect(linux.git("show", "HEAD:fs/pipe.c")).not.toContain(FAULTY_LINES);
  linux.git("reset", "-q", "--hard", "HEAD^");
});

test("in a case, an edit to a source or a header is compiled alone, and the verdict after it is still right", async () => {
  const inCase = async (...args: string[]) =>
    JSON.parse((await faultline(["case", ...args, "--json"], { home })).stdout);
  const { case: id } = await inCase("open", reportFile, "--config", config, "--repro", repro, "--runs", "1");
  const edit = (path: string, old: string, text: string) =>
    inCase("edit", id, "replace", path, "--old", old, "--text", text);
  await edit("fs/pipe.c", FAULTY_LINES, `\t{ int unused; }\n${SOUND_LINE}`);
  expect(await inCase("compile", id)).toMatchObject({
    compiles: true,
    summary: "Compiled fs/pipe.o, and linked nothing.",
    warnings: [{ kind: "new-warning", path: "fs/pipe.c" }],
  });
  await edit("fs/internal.h", "struct iomap;", "struct iomap; oops");
  expect(await inCase("compile", id)).toMatchObject({
    compiles: false,
    log: expect.stringContaining("fs/internal.h:"),
  });
  await inCase("edit", id, "undo");
  expect((await inCase("validate", id)).verdict).toBe("crash-gone");
});

describe("a patched kernel", () => {
  test("build-failed, and a file outside the sandbox cannot be included", async () => {
    const secret = file("secret.h", "swordfish\n");
    const result = await validate(replaceFault(`#include "${secret}"\n`));
    expect(result).toMatchObject({ verdict: "build-failed", sandboxed: true, baseline: { reproduced: true } });
    expect(result.log).toMatch(/^fs\/pipe\.c:\d+:\d+: fatal error: .*secret\.h: No such file/m);
  });

  test("still-crashes, with a new warning and a file that is not built, after a cancelled build", async () => {
    const cancel = new AbortController();
    const onProgress = ({ message = "" }) => void (message.includes("vmlinux") && cancel.abort());
    const cancelled = validate(replaceFault(SOUND_LINE), {}, { signal: cancel.signal, onProgress });
    await expect(cancelled).rejects.toMatchObject({ name: "AbortError" });

    const unbuilt = linux.patch("fs/aio.c", "#include", "\n#include");
    const result = await validate(unbuilt + replaceFault(`\t{ int unused; }\n${FAULTY_LINES}`));
    expect(result).toMatchObject({
      verdict: "still-crashes",
      baseline: { cached: true },
      patched: { crash: { function: "pipe_write" } },
      concerns: [
        { kind: "new-warning", path: "fs/pipe.c" },
        { kind: "not-built", path: "fs/aio.c" },
      ],
    });
  });

  const hashing = {
    repro: undefined,
    test: 'sha256sum < "$KERNEL_IMAGE" >> "$KBUILD_OUTPUT/sums"; tail -3 "$KBUILD_OUTPUT/sums"; false',
  };

  test("is the same image, byte for byte, whenever its code is the same", async () => {
    const unbuilt = linux.patch("fs/aio.c", "#include", "\n#include");
    // A test that fails is run on the unpatched build too.
    await validate(replaceFault(SOUND_LINE), hashing);
    await validate(replaceFault(SOUND_LINE), { repro: undefined });
    const [repaired, unpatched, unchanged] = (await validate(unbuilt, hashing)).log.split("\n");
    expect([repaired === unpatched, unchanged === unpatched]).toEqual([false, true]);
  });

  test("is the same image whether make visits every folder or only those of the changed files", async () => {
    // Another C file includes this one, and the earlier patch has to be taken out of another folder.
    const lock = "\tunsigned long flags;\n";
    const included = linux.patch("kernel/sched/wait.c", lock, `${lock}\n\tWARN_ON(!wq_head);\n`);
    async function build() {
      const made: string[] = [];
      const { log } = await validate(included, hashing, { onProgress: ({ message = "" }) => void made.push(message) });
      const ofPatched = made.slice(0, made.indexOf(hashing.test));
      return { sums: log.split("\n"), isFull: ofPatched.some((name) => /objtool|checksyscalls/.test(name)) };
    }
    await validate(replaceFault(SOUND_LINE), { repro: undefined });
    // The first build's test command might have changed the output, so the second is a full one.
    const [first, second] = [await build(), await build()];
    expect([first.isFull, second.isFull]).toEqual([false, true]);
    const [narrow, unpatched, full] = second.sums;
    expect([narrow === full, narrow === unpatched]).toEqual([true, false]);
  });

  test("that returns from a system call without its work is told from one that refuses it", async () => {
    const call = "\t\tret = pipe_set_size(pipe, arg);\n";
    const unless = (result: string) =>
      linux.patch("fs/pipe.c", call, `\t\tret = arg == 8192 ? ${result} : pipe_set_size(pipe, arg);\n`);
    const careless = file("careless.c", readFileSync(repro, "utf8").replaceAll("return 1", "return 0"));
    const options = { repro: careless, confidence: 0.7 };
    expect(await validate(unless("0"), options)).toMatchObject({
      verdict: "crash-gone",
      concerns: [{ kind: "path-not-reached" }],
      reach: { notReached: ["pipe_resize_ring"] },
    });
    expect((await validate(unless("-EINVAL"), options)).concerns).toEqual([
      { kind: "reproducer-fails", message: expect.stringMatching(/refused with an error .*-EINVAL/) },
    ]);
  });

  test("is not built from the object of a deleted file, or without a header that hides another", async () => {
    expect((await validate(linux.diff({ "fs/d_path.c": null }))).verdict).toBe("build-failed");
    const hiding = linux.diff({ "arch/x86/include/linux/watch_queue.h": "#error hidden\n" });
    expect((await validate(hiding)).summary).toContain("#error hidden");
  });

  test("has its modules, which load with what they depend on and rebuild alone", async () => {
    const script = file("load.sh", "#!/bin/sh\nmodprobe test_static_keys && lsmod\n");
    const patch = linux.patch("lib/test_static_key_base.c", "\treturn 0;\n", '\tpr_info("patched\\n");\n\treturn 0;\n');
    const run = (input: object, onProgress?: Supervision["onProgress"]) =>
      runTarget(runOnce.input.parse({ config, repro: script, ...input }), { home, cwd: linux.path, onProgress });
    expect((await run({})).output).toMatch(/test_static_key_base .* test_static_keys/);
    const made: string[] = [];
    expect((await run({ patch }, ({ message = "" }) => void made.push(message))).console).toContain("patched");
    expect(made).not.toContain("vmlinux");
  });

  test("different-crash", async () => {
    const result = await validate(replaceFault(`${SOUND_LINE}\tWARN_ON(nr_slots == 2);\n`));
    expect(result).toMatchObject({ verdict: "different-crash", patched: { crash: { kind: "warning" } } });
  });

  test("boot-failed", async () => {
    const start = "\tint err = register_filesystem(&pipe_fs_type);\n";
    const result = await validate(linux.patch("fs/pipe.c", start, `${start}\n\tpanic("no pipes");\n`));
    expect(result).toMatchObject({ verdict: "boot-failed", patched: null });
  });

  describe("under a reproducer that loops for ever", () => {
    const looping = { repro: fixture("looping.c"), timeout: 6 };

    test("running until the time is up is clean, and the tests get the image", async () => {
      const result = await validate(replaceFault(SOUND_LINE), { ...looping, test: 'test -s "$KERNEL_IMAGE"' });
      expect(result).toMatchObject({ verdict: "crash-gone", tests: "passed", concerns: [{ kind: "low-confidence" }] });
    });

    test("waiting for ever in the kernel is not", async () => {
      const start = "\tunsigned int head, tail, mask, n;\n";
      const forEver = "\tif (wait_event_killable(pipe->rd_wait, !nr_slots))\n\t\treturn -EINTR;\n";
      const wait = linux.patch("fs/pipe.c", start, `${start}\n${forEver}`);
      const result = await validate(wait, looping);
      expect(result).toMatchObject({ verdict: "different-crash", summary: expect.stringContaining("hung") });
    });
  });
});
