import { describe, expect, test } from "vitest";
import { parseReport, requireCrashes } from "../../../src/parse/report/parse-report.js";
import { examples, fixture, fixturesIn, show } from "./readings.js";

test.each(examples)("$name", ({ text, expected }) => {
  const withMachine = expected.some((line) => line.startsWith("machine: "));
  expect(show(parseReport(text), withMachine)).toEqual(expected);
});

test.each(fixturesIn("./"))("%s", (name) => {
  const { kind, function: top, frames } = JSON.parse(fixture(name.replace(".txt", ".json")));
  const [crash] = requireCrashes(fixture(name));
  expect(crash).toMatchObject({ kind: kind ?? crash.kind, function: top });
  expect(crash.frames.slice(0, frames.length).map((frame) => frame.function)).toEqual(frames);
});

describe("real output", () => {
  const console = fixture("lkdtm-console.log");

  test("lists every crash of a console, and takes no repeated register dump for one", () => {
    expect(parseReport(console, { bare: false }).map(({ title }) => title)).toEqual([
      "WARNING in lkdtm_WARNING",
      "WARNING in lkdtm_WARNING_MESSAGE",
      "kernel BUG in lkdtm_BUG",
      "KASAN: null-ptr-deref Write in lkdtm_EXCEPTION",
      "BUG: unable to handle kernel NULL pointer dereference in lkdtm_EXCEPTION",
      "KASAN: use-after-free Read in lkdtm_READ_AFTER_FREE",
      "KASAN: slab-out-of-bounds Write in lkdtm_SLAB_LINEAR_OVERFLOW",
      "KASAN: double-free in lkdtm_SLAB_FREE_DOUBLE",
      "BUG: corrupted list in lkdtm_CORRUPT_LIST_ADD",
      "BUG: corrupted list in lkdtm_CORRUPT_LIST_DEL",
      "WARNING: refcount bug in lkdtm_REFCOUNT_DEC_AND_TEST_NEGATIVE",
      "UBSAN: array-index-out-of-bounds in lkdtm_ARRAY_BOUNDS",
      "BUG: unable to handle kernel paging request in lkdtm_WRITE_RO",
      "BUG: unable to handle kernel NULL pointer dereference in execute_location",
      "BUG: unable to handle kernel paging request in lkdtm_VMALLOC_LINEAR_OVERFLOW",
      "BUG: scheduling while atomic in exit_to_user_mode_prepare",
      "kernel panic: dumptest",
    ]);
  });

  test("a clean boot holds no crash", () => {
    const boot = console.slice(0, console.indexOf("@@@"));
    expect(boot).toContain("Run /init");
    expect(parseReport(boot)).toEqual([]);
    expect(() => requireCrashes(boot)).toThrow(expect.objectContaining({ code: "no-crash", exitCode: 1 }));
  });

  test("a panic that a report causes is part of it", () => {
    expect(parseReport(fixture("kasan-pipe.log"))).toMatchObject([
      {
        title: "KASAN: slab-out-of-bounds Write in pipe_write",
        access: { type: "write", size: 8 },
        release: "6.1.195",
        architecture: "x86",
        taint: "",
        task: "repro",
        stacks: [{ role: "access" }, { role: "allocated", frames: { 0: { function: "pipe_resize_ring" } } }],
      },
    ]);
  });

  test.each([
    ["heap-overflow", "out-of-bounds", ["access read_name:8", "allocated make_name:6"]],
    ["stack-buffer-overflow", "out-of-bounds", ["access read_name:8", "origin main:13"]],
    ["double-free", "double-free", ["access drop_name:7", "freed drop_name:7", "allocated make_name:6"]],
    ["null", "null-deref", ["access read_name:8"]],
    ["leak", "memory-leak", ["access make_name:6"]],
    ["shift", "ubsan", ["access shift_left:9"]],
    ["assertion", "abort", ["access check_count:10"]],
    ["race", "data-race", ["access add_one:11", "racer add_one:11", "other main:25"]],
  ])("sanitizer: %s", (name, kind, tops) => {
    const [crash] = requireCrashes(fixture(`sanitizer-${name}.log`));
    expect(crash).toMatchObject({ kind, source: "program" });
    expect(crash.stacks.map(({ role, frames: [top] }) => `${role} ${top!.function}:${top!.line}`)).toEqual(tops);
  });
});
