import { describe, expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const PIPE = `#include <linux/fs.h>
/**
 * pipe_read - take bytes
 */
static int pipe_read(struct file *file)
{
	file->pos++;
	return copy_out(file->f_op);
}
const struct file_operations pipe_ops = { .read = pipe_read };
static int probe(void) { return 1; }
int start(void) { return probe(); } /* pipe_read */
BUFFER_FNS(dirty)
`;

const repository = createRepository("linux");
repository.commit("First", {
  "arch/arm64/only.c": "void arch_only(void) { }\n",
  "include/linux/fs.h": `struct file_operations { int (*read)(struct file *); };
struct file { const struct file_operations *f_op; long pos; };
typedef struct sensor_ops { int (*read)(void); long pos; } sensor_ops_t;
struct work_struct { void (*func)(struct work_struct *); };
struct worker { void (*current_func)(struct work_struct *); };
#define JOIN(a, b) a##b
#define BUFFER_FNS(name) static inline void JOIN(set_buffer_, name)(void) { }
`,
  "fs/pipe.c": PIPE,
  "fs/read.c": `int vfs_read(struct file *file) { return file->f_op->read(file); }
SYSCALL_DEFINE1(read, struct file *, file)
{
	return vfs_read(file);
}
int copy_out(void *to) { return 0; }
void __weak arch_setup(void) { }
`,
  "fs/Kconfig": "config PIPES\n\tbool\n\thelp\n\t  PIPES are good.\nconfig FIFOS\n\tdepends on PIPES\n",
  "fs/Makefile": "obj-$(CONFIG_PIPES) += pipe.o\n",
  "drivers/a sensor.c": `static int probe(void) { return 2; }
static int sensor_read(void) { return probe(); }
static sensor_ops_t ops = { sensor_read };
int poll(sensor_ops_t *sensor) { sensor->pos = 0; return sensor->read(); }
int guess(void) { return unknown()->read(); }
static void flush(struct work_struct *work) { }
static void release(void) { }
static void tick(void) { }
static void (*handlers[])(void) = { tick };
void begin(struct work_struct *work) { INIT_WORK(work, flush); defer(release); handlers[0](); }
`,
  "kernel/work.c": `void process(struct worker *worker) { worker->current_func(0); }
void run(void (*callback)(void)) { callback(); }
void defer(void (*callback)(void)) { run(callback); }
`,
  "arch/arm64/setup.c": "void arch_setup(void) { }\n",
  "arch/x86/setup.c": "void arch_setup(void) { }\n",
  "tools/setup.c": "void arch_setup(void) { }\n",
  "lib/windows.c": Buffer.from("/* caf\xe9 */\r\nint saved(void)\r\n{\r\n}", "latin1"),
  "lib/long.c": `void long_one(void)\n{\n${"\tstep(); /* padding, to fill several chunks */\n".repeat(2000)}\tlast();\n}\n`,
  "logo.png": Buffer.from([0, 1, 2]),
});
repository.git("tag", "v1");
repository.commit("Second", { "fs/pipe.c": `\n${PIPE.replace("pos++", "pos--")}int fresh;\n` });

const { index, ask } = createHome();
await index(repository.path, { rev: ["v1", "HEAD"], only: ["code"] });
const rev = "v1";

const places = async (request: Parameters<typeof ask<"def">>[1]) =>
  (await ask("def", { rev, ...request })).results.map(({ path, startLine }) => `${path}:${startLine}`);
const sites = ({ results }: { results: { name: string; via?: string | undefined }[] }) =>
  results.map(({ name, via }) => (via ? `${name} via ${via}` : name));

describe("def", () => {
  test("gives the source and its comment, as of the revision", async () => {
    const [old] = (await ask("def", { name: "pipe_read", rev })).results;
    expect(old).toMatchObject({
      kind: "function",
      startLine: 5,
      endLine: 9,
      doc: "/**\n * pipe_read - take bytes\n */",
    });
    expect(old?.source).toBe(PIPE.split("\n").slice(4, 9).join("\n"));
    expect((await ask("def", { name: "pipe_read" })).results[0]?.source).toContain("pos--");
    expect(await places({ name: "fresh" })).toEqual([]);
  });

  test.each([
    ["__x64_sys_read+0x1f/0x30", "fs/read.c:2"],
    ["__do_sys_read", "fs/read.c:2"],
    ["pipe_read.isra.0.cold", "fs/pipe.c:5"],
    ["? vfs_read+0x10/0x20 [module]", "fs/read.c:1"],
    ["struct file", "include/linux/fs.h:2"],
    ["sensor_ops.read", "include/linux/fs.h:3"],
    ["PIPES", "fs/Kconfig:1"],
    ["set_buffer_dirty", "fs/pipe.c:13"],
  ])("resolves %s", async (name, place) => {
    expect(await places({ name })).toEqual([place]);
  });

  test("does not invent a name that a macro only nearly makes", async () => {
    expect(await places({ name: "clear_buffer_dirty" })).toEqual([]);
  });

  test("ranks by file, architecture and strength, with tools last, and drops none", async () => {
    const [x86, weak, arm, tools] = ["arch/x86/setup.c:1", "fs/read.c:7", "arch/arm64/setup.c:1", "tools/setup.c:1"];
    expect(await places({ name: "arch_setup" })).toEqual([x86, weak, arm, tools]);
    expect(await places({ name: "arch_setup", arch: "aarch64" })).toEqual([arm, weak, x86, tools]);
    expect((await places({ name: "arch_setup", file: "arch/arm64/other.c" }))[0]).toBe(arm);
    expect(await places({ name: "probe", file: "./fs/pipe.c" })).toEqual(["fs/pipe.c:11", "drivers/a sensor.c:1"]);
  });

  test("says when the first result is for another architecture than the one asked", async () => {
    const notes = async (arch: string) => (await ask("def", { name: "arch_only", arch })).notes;
    expect([await notes("aarch64"), await notes("arn64")]).toEqual([
      [],
      ["No definition is for arn64; the first is for arm64."],
    ]);
  });

  test("pages, and reads a file with CRLF and bytes that are not UTF-8", async () => {
    expect(await ask("def", { name: "arch_setup", limit: 3 })).toMatchObject({ truncated: true, next: "3" });
    expect((await ask("def", { name: "saved" })).results[0]?.source).toBe("int saved(void)\n{\n}");
  });
});

describe("callers", () => {
  test.each([
    ["vfs_read", ["sys_read"]],
    ["last", ["long_one"]],
    ["pipe_read", ["vfs_read via file_operations.read", "guess via ?.read"]],
    ["sensor_read", ["poll via sensor_ops.read", "guess via ?.read"]],
    ["flush", ["process via worker.current_func"]],
    ["release", ["run via run(argument 1)"]],
    ["tick", ["begin via handlers[]"]],
    ["sensor_ops.read", ["poll via sensor_ops.read", "guess via ?.read"]],
  ])("of %s", async (name, expected) => {
    expect(sites(await ask("callers", { name, rev }))).toEqual(expected);
  });

  test("keeps static namesakes apart, or says that it has not", async () => {
    const all = await ask("callers", { name: "probe" });
    expect([sites(all), all.notes]).toEqual([["sensor_read", "start"], [expect.stringContaining("2 files define")]]);
    expect(sites(await ask("callers", { name: "probe", file: "fs/pipe.c" }))).toEqual(["start"]);
    await expect(ask("callers", { name: "probe", file: "fs/read.c" })).rejects.toThrow("neither defines nor sees");
  });

  test("gives the line of the call, and leaves out indirect ones on request", async () => {
    expect((await ask("callers", { name: "copy_out", rev })).results).toEqual([
      { name: "pipe_read", path: "fs/pipe.c", line: 8, text: "\treturn copy_out(file->f_op);", indirect: false },
    ]);
    expect(sites(await ask("callers", { name: "pipe_read", direct: true }))).toEqual([]);
  });
});

test.each([
  ["pipe_read", ["copy_out"]],
  ["vfs_read", ["file_operations.read via file_operations.read", "pipe_read via file_operations.read"]],
  ["poll", ["sensor_ops.read via sensor_ops.read", "sensor_read via sensor_ops.read"]],
  ["process", ["worker.current_func via worker.current_func", "flush via worker.current_func"]],
  ["run", ["run(argument 1) via run(argument 1)", "release via run(argument 1)"]],
])("callees of %s", async (name, expected) => {
  expect(sites(await ask("callees", { name }))).toEqual(expected);
});

test("call paths cross indirect calls, within the depth", async () => {
  const request = { from: "__x64_sys_read", to: "copy_out" };
  const { results } = await ask("call-paths", request);
  expect(results.map(({ steps }) => steps.map(({ name, calls, indirect }) => [name, calls, indirect]))).toEqual([
    [
      ["sys_read", "vfs_read", false],
      ["vfs_read", "pipe_read", true],
      ["pipe_read", "copy_out", false],
    ],
  ]);
  for (const other of [{ depth: 2 }, { direct: true }, { to: "sensor_read" }]) {
    expect((await ask("call-paths", { ...request, ...other })).results).toEqual([]);
  }
  await expect(ask("call-paths", { from: "nothing", to: "copy_out" })).rejects.toThrow("Nothing named nothing");
});

test.each([
  [{ name: "pipe_read" }, ["fs/pipe.c:5 definition in pipe_read", "fs/pipe.c:10 stored in pipe_ops"]],
  [{ name: "file.pos" }, ["fs/pipe.c:7 write in pipe_read"]],
  [{ name: "pos", use: "write" as const, path: ["drivers"] }, ["drivers/a sensor.c:4 write in poll"]],
  [{ name: "last" }, ["lib/long.c:2003 call in long_one"]],
  [
    { name: "CONFIG_PIPES" },
    ["fs/Kconfig:1 definition in CONFIG_PIPES", "fs/Kconfig:6 use in CONFIG_FIFOS", "fs/Makefile:1 use in "],
  ],
])("refs %j", async (request, expected) => {
  const { results } = await ask("refs", { ...request, rev });
  expect(results.map(({ path, line, use, name }) => `${path}:${line} ${use} in ${name}`)).toEqual(expected);
});

test("outline, lines and at", async () => {
  const outline = await ask("outline", { path: "fs/pipe.c", rev });
  expect(sites(outline)).toEqual(["pipe_read", "pipe_ops", "probe", "start"]);
  expect((await ask("lines", { path: "fs/pipe.c:6-7", rev })).results).toEqual([
    { line: 6, text: "{" },
    { line: 7, text: "\tfile->pos++;" },
  ]);
  expect(await ask("lines", { path: "lib/long.c", start: 2003, limit: 1 })).toMatchObject({
    results: [{ line: 2003, text: "\tlast();" }],
    truncated: true,
  });
  expect(sites(await ask("at", { location: "lib/long.c:2003" }))).toEqual(["long_one"]);
  expect(sites(await ask("at", { location: "fs/pipe.c:1" }))).toEqual([]);
  expect((await ask("lines", { path: "logo.png" })).notes).toEqual(["logo.png is empty or binary."]);
  await expect(ask("at", { location: "fs/pipe.c" })).rejects.toThrow("names no line");
  await expect(ask("at", { location: "fs/pipe.c:999" })).rejects.toThrow("has no line 999");
  await expect(ask("outline", { path: "fs/none.c" })).rejects.toThrow("There is no file fs/none.c");
});

test("compare", async () => {
  const modified = await ask("compare", { name: "pipe_read", base: "v1" });
  expect(modified.change).toBe("modified");
  expect(modified.diff).toMatch(/^@@ -5,5 \+6,5 @@\n.*\n.*\n-\tfile->pos\+\+;\n\+\tfile->pos--;\n/);
  expect((await ask("compare", { name: "start", base: "v1" })).change).toBe("same");
  expect(await ask("compare", { name: "fresh", base: "v1" })).toMatchObject({ diff: "@@ -0,0 +15,1 @@\n+int fresh;" });
  expect((await ask("compare", { name: "fresh", base: "HEAD", rev })).change).toBe("removed");
});
