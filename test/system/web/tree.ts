import { createRepository } from "../../support/repository.js";

const numbered = (count: number, line: (number: number) => string) =>
  `${Array.from({ length: count }, (_, index) => line(index + 1)).join("\n")}\n`;
const routine = (head: string, ...body: string[]) => `${head}\n{\n${body.map((line) => `\t${line};\n`).join("")}}\n`;

export const LONG_NAME = "step_with_a_name_so_long_that_it_fills_the_whole_pane";
export const FOREIGN_HASH = "0123456789abcdef";
const STEPS = [LONG_NAME, ...Array.from({ length: 13 }, (_, index) => `step_${index + 2}`)];

/** Both `left/queue.c` and `right/queue.c` define `flush`, and each has one caller of it. */
const queue = (side: string, call: string) =>
  [routine("static int flush(void)", `return ${call}()`), routine(`int ${side}_drain(void)`, "return flush()")].join(
    "\n",
  );

const DEVICE = `struct device_ops {
	int (*start)(void);
};

${routine("static int quick_start(void)", "return 1")}
static const struct device_ops quick_ops = { .start = quick_start };

${routine("int device_run(struct device_ops *ops, int (*done)(void))", "common()", "common()", 'printf("%02x")', "ops->start()", "ops->start()", "return done()")}
#ifdef SMP
${routine("int device_lock(void)", "return left_drain()")}#else
${routine("int device_lock(void)", "return right_drain()")}#endif
`;

/** A report whose deepest frames are in `right/queue.c`, which only their neighbours show. */
export const DEEP_REPORT = `BUG: KASAN: use-after-free in ${LONG_NAME}+0x8/0x60
Read of size 1 at addr ffff888000001000 by task repro/30
Call Trace:
${[...STEPS, "flush", "right_drain"].map((name) => ` ${name}+0x8/0x60\n`).join("")}`;

/** A tree with namesakes, a long file and a binary one. Its tag v2 has moved the lines of v1, and mended its first commit. */
export function createTree() {
  const repository = createRepository("tree");
  const { commit, git } = repository;
  const first = commit("Add the queues", {
    Makefile: numbered(12, (line) => `obj-y += part${line}.o`),
    "left/queue.c": queue("left", "common"),
    "right/queue.c": queue("right", "step_14"),
    "left/dma.c": numbered(420, (line) => `int left${line};`),
    "right/dma.c": numbered(420, (line) => `int right${line};`),
    "steps.c": STEPS.map((name, index) =>
      routine(`int ${name}(void)`, `return ${STEPS[index - 1] ?? "common"}()`),
    ).join("\n"),
    "long.c":
      routine("int common(void)", "return 0") +
      numbered(250, (n) => `int user${n}(void) { return common(); }${"\n".repeat(11)}`),
    "device.c": DEVICE,
    "old.c": "int obsolete;\n",
    "logo.png": Buffer.from([0, 1, 2]),
  });
  git("tag", "v1");
  const tags = `Fixes: ${FOREIGN_HASH} ("Add the queues")\nFixes: fedcba987654 ("Of another tree")`;
  const fix = commit(`Count the runs\n\nSince commit ${first.slice(0, 8)} nothing counts them.\n\n${tags}`, {
    "device.c": `${numbered(20, (line) => `int runs${line};`)}${DEVICE.replace("\tcommon();", "\truns1++;\n\tcommon();")}`,
    "logo.png": Buffer.from([0, 1, 3]),
    "old.c": null,
  });
  commit("Rename a counter", { "device.c": `${git("show", "HEAD:device.c").replace("runs20", "last_run")}\n` });
  git("tag", "v2");
  return { ...repository, first, fix };
}
