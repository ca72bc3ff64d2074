import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isSameCrash } from "../../src/lab/same-crash.js";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { temporaryFolder } from "../support/repository.js";
import { createProject } from "./project.js";

const same = (one: string, other: string) => isSameCrash(requireCrashes(one)[0], requireCrashes(other)[0]);
const stack = (names: string) =>
  `${names} do_syscall_64`
    .split(" ")
    .map((name) => ` ${name}+0x10/0x80\n`)
    .join("");

describe("a use-after-free", () => {
  const report = (used: string, allocated: string, freed: string) =>
    `BUG: KASAN: use-after-free in ${used}+0x10/0x80\nRead of size 8 at addr ffff888000100000 by task a/1\nCall Trace:\n${stack(used)}\n` +
    `Allocated by task 1:\n${stack(`kmalloc_trace ${allocated}`)}\nFreed by task 1:\n${stack(`kfree ${freed}`)}`;
  const reported = report("ring_read", "ring_new ring_open do_open", "ring_put ring_ioctl do_ioctl");

  test.each([
    ["noticed elsewhere", "ring_new ring_open do_open", "ring_put ring_ioctl do_ioctl", true],
    ["noticed elsewhere, with inlined helpers", "ring_open do_open", "ring_ioctl do_ioctl", true],
    ["of another object", "slot_new slot_open do_open", "ring_put ring_ioctl do_ioctl", false],
    ["freed on another path", "ring_new ring_open do_open", "ring_put ring_release do_close", false],
  ])("%s", (_, allocated, freed, expected) => {
    expect(same(reported, report("ring_poll", allocated, freed))).toBe(expected);
  });
});

describe("Rust panics", () => {
  const inKernel = (place: string, message: string, name = "_RNvCs1a_4ring3get") =>
    `rust_kernel: panicked at ${place}:5:\n${message}\n------------[ cut here ]------------\nkernel BUG at rust/helpers/bug.c:7!\n` +
    `RIP: 0010:rust_helper_BUG+0x8/0x10\nCall Trace:\n${stack(`rust_begin_unwind _RNvNtCs2b_4core9panicking9panic_fmt ${name}`)}`;
  const reported = inKernel("ring.rs:10", "the len is 8 but the index is 11");

  test("are told apart by their places", () => {
    expect(requireCrashes(reported)).toMatchObject([
      { function: "ring::get", location: { file: "ring.rs", line: 10 } },
    ]);
    expect(same(reported, reported)).toBe(true);
    expect(same(reported, inKernel("ring.rs:14", "the len is 8 but the index is 9", "_RNvCs9z_4ring3get"))).toBe(true);
    expect(same(reported, inKernel("ring.rs:14", "attempt to add with overflow"))).toBe(false);
    expect(same(reported, inKernel("slot.rs:10", "the len is 8 but the index is 11"))).toBe(false);
  });

  test("in a program too", () => {
    const inProgram = (line: number) => `thread 'main' (41) panicked at src/main.rs:${line}:9:\nboom\n`;
    expect([same(inProgram(3), inProgram(3)), same(inProgram(3), inProgram(8))]).toEqual([true, false]);
  });
});

describe("a crash that another compiler inlined differently", () => {
  const source = `#include <stdlib.h>
static int last(int *cells, int count) { return cells[count]; }
__attribute__((noinline)) int total(int count)
{
	int *cells = calloc(count, sizeof(int));
	int sum = last(cells, count);
	free(cells);
	return sum;
}
int main(int count, char **words) { return total(count + 3); }
`;
  const project = createProject({ "main.c": source, "table.c": "\n" });
  const build = (flags: string) => `cc ${flags} -fsanitize=address -no-pie -o prog main.c`;

  test.each([
    ["-O1", "-O0"],
    ["-O0", "-O1"],
  ])("reported with %s is reproduced with %s", async (theirs, ours) => {
    const program = join(temporaryFolder(), "prog");
    execFileSync("sh", ["-c", build(theirs).replace("prog", program)], { cwd: project.path });
    const report = spawnSync(program, { encoding: "utf8" }).stderr;
    const options = { report, build: build(ours), run: "./prog" };
    const result = await project.validate({ "main.c": source.replace("[count]", "[count - 1]") }, options);
    expect(result.baseline?.crash?.function).not.toBe(requireCrashes(report)[0].function);
    expect(result).toMatchObject({ verdict: "crash-gone", concerns: [] });
  });
});
