import { createTwoFilesPatch } from "diff";
import { describe, expect, test } from "vitest";
import { confidenceForPatch, confidenceOf, runsNeeded } from "../../src/lab/confidence.js";
import { findMasking } from "../../src/lab/review/masking.js";
import { parseDiff } from "../../src/parse/diff/parse-diff.js";
import { createProject, REPAIRED } from "./project.js";

const SOURCE = `int drain(struct ring *ring)
{
	int error = 0;

	WARN_ON(ring->head < ring->tail);
	flush(ring);
	kfree(ring->slots);
	put_device(ring->device);
	return error;
}
`;

function masking(from: string, to: string, path = "fs/ring.c") {
  expect(SOURCE).toContain(from);
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, SOURCE, SOURCE.replace(from, to), "", "", {
    context: 25,
  });
  return findMasking(parseDiff(patch)).map(({ message }) => message);
}

describe("masking", () => {
  const warning = "\tWARN_ON(ring->head < ring->tail);\n";
  test.each([
    [warning, "", "deletes a check"],
    [warning, `\t// ${warning}`, "deletes a check"],
    [warning, `/*\n${warning}*/\n`, "deletes a check"],
    [warning, `#if 0\n${warning}#endif\n`, "switches code off"],
    ["WARN_ON(", "WARN_ON(0 && ", "switches code off"],
    ["\tkfree(ring->slots);\n", "", "drops a release"],
    ["\tput_device(ring->device);\n", "", "drops a release"],
    ["int drain", "__no_sanitize_address int drain", "sanitizer"],
    ["int drain", '__attribute__((no_sanitize("address"))) int drain', "sanitizer"],
    ["\tflush(ring);", "\tkasan_disable_current();\n\tflush(ring);", "sanitizer"],
    ["\tflush(ring);", "\treturn 0;\n\tflush(ring);", "leaves before the work"],
    ["\tflush(ring);", "\treturn 0; /* for now */\n\tflush(ring);", "leaves before the work"],
    ["\tflush(ring);", "\tif (1)\n\t\treturn 0;\n\tflush(ring);", "switches code off"],
    ["\tflush(ring);\n", "", "only deletes"],
  ])("flags %j -> %j", (from, to, expected) => {
    expect(masking(from, to)).toEqual([expect.stringContaining(expected)]);
  });

  test.each([
    [
      "a helper takes over",
      "kfree(a);\nmore();\nkfree(a);\n",
      "drop();\nmore();\ndrop();\nvoid drop(void) {\n kfree(a);\n}\n",
    ],
    ["its allocation goes too", "a = kmalloc(8);\nuse(a);\nkfree(a);\n", "a = local;\nuse(a);\n"],
  ])("lets a free go where %s", (_, before, after) => {
    expect(findMasking(parseDiff(createTwoFilesPatch("a/ring.c", "b/ring.c", before, after)))).toEqual([]);
  });

  test("flags a change to the sanitizer itself", () => {
    expect(masking("= 0", "= 1", "mm/kasan/report.c")).toEqual(["It changes the code that reports crashes."]);
  });

  test.each([
    ["a guard", "\tflush(ring);", "\tif (!ring->slots)\n\t\treturn -EINVAL;\n\tflush(ring);"],
    [
      "a guard in braces",
      "\tflush(ring);",
      "\tif (!ring->slots) {\n\t\tlog();\n\t\treturn -EINVAL;\n\t}\n\tflush(ring);",
    ],
    ["a moved free", "\tflush(ring);\n\tkfree(ring->slots);", "\tkfree(ring->slots);\n\tflush(ring);"],
    ["a deferred free", "kfree(ring->slots)", "kfree_rcu(ring->slots, rcu)"],
    ["another result", "return error;", "return error ? -EIO : 0;"],
    ["words in a comment", "\tflush(ring);", "\t/* return 0; would need kasan_disable_current() */\n\tflush(ring);"],
  ])("lets %s be", (_, from, to) => {
    expect(masking(from, to)).toEqual([]);
  });
});

describe("a patch that is not trusted", () => {
  const project = createProject({
    Makefile: "all:\n",
    "lib/Makefile": "hostprogs := other \\\n\tgen_table\ngen_table-objs := part.o\n",
    ...Object.fromEntries(["lib/gen_table.c", "lib/part.c", "scripts/kconfig/conf.c"].map((path) => [path, "\n"])),
  });
  const options = { trusted: false, unsandboxed: true, build: "true", run: undefined };

  test.each(["Makefile", "Kconfig", "build.sh", "scripts/kconfig/conf.c", "vmlinux.lds.S", "$(reboot).c", "-o.c"])(
    "may not touch %s",
    async (path) => {
      const result = await project.validate({ "table.c": REPAIRED, [path]: "changed\n" }, options);
      expect(result).toMatchObject({ verdict: "does-not-apply", log: expect.stringContaining(`${path}: `) });
    },
  );

  const created = (path: string, mode: string) =>
    `diff --git a/${path} b/${path}\nnew file mode ${mode}\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+main.c\n`;
  test.each([
    ["add a link", created("link.h", "120000")],
    ["leave the tree", created("../outside.c", "100644")],
    ["write into .git", created(".git/hook.c", "100644")],
    [
      "rename a Makefile away",
      "diff --git a/Makefile b/x.c\nsimilarity index 100%\nrename from Makefile\nrename to x.c\n",
    ],
  ])("may not %s", async (_, patch) => {
    expect((await project.validate(patch, options)).verdict).toBe("does-not-apply");
  });

  test.each(["lib/gen_table.c", "lib/part.c"])("may not touch the kernel's host program %s", async (path) => {
    project.write({ "../config": "CONFIG_KASAN=y\n" });
    const kernel = { ...options, build: undefined, config: `${project.path}/../config` };
    expect((await project.validate({ [path]: "changed\n" }, kernel)).log).toBe(`${path}: a host tool`);
  });

  test("may change and add source files", async () => {
    expect((await project.validate({ "table.c": REPAIRED, "lib/new.h": "\n" }, options)).verdict).toBe("unvalidated");
  });
});

describe("confidence", () => {
  test("three crashes in three runs need three clean runs", () => {
    expect(confidenceOf({ crashes: 3, runs: 3 }, 3)).toBe(0.95);
    expect([0.95, 0.99].map((level) => runsNeeded({ crashes: 3, runs: 3 }, level))).toEqual([3, 7]);
  });

  /** The chance that any of the patches passes, though none changes anything. They share one baseline. */
  function luck(rate: number, confidences: number[]) {
    let passes = 0;
    // The baseline stops at its third crash: sum over the run on which that falls.
    for (let runs = 3; runs <= 300; runs++) {
      const chance = (((runs - 1) * (runs - 2)) / 2) * rate ** 3 * (1 - rate) ** (runs - 3);
      const caught = confidences.map((level) => 1 - (1 - rate) ** runsNeeded({ crashes: 3, runs }, level));
      passes += chance * (1 - caught.reduce((all, one) => all * one));
    }
    return passes;
  }
  const RATES = [0.05, 0.2, 0.5, 0.8, 0.95];

  test.each(RATES)("a patch that changes nothing passes under 5%% of the time at rate %d", (rate) => {
    expect(luck(rate, [0.95])).toBeLessThan(0.05);
  });

  test.each(RATES)("of twenty such patches, any passes under 10%% of the time at rate %d", (rate) => {
    const levels = Array.from({ length: 20 }, (_, index) => confidenceForPatch(index + 1, 0.95));
    expect(luck(rate, levels)).toBeLessThan(0.1);
  });
});
