import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PLAIN } from "../../src/contract/operation.js";
import { triage as operation } from "../../src/contract/operations/crash.js";
import { maintainersOf } from "../../src/parse/maintainers.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";
import { createKernel, entry, makefile, RING_FILE, report, SOUND } from "./kernel.js";

const kernel = createKernel();
kernel.commit("init: return early", { "init/main.c": entry("start_kernel", "return 1") });
const fix = kernel.commit(`ring: fix use-after-free\n\n${report()}\nFixes: ${kernel.culprit.slice(0, 12)}`, {
  [RING_FILE]: SOUND,
});
kernel.commit("Linux 6.1.91", { Makefile: makefile(91) });
kernel.git("tag", "v6.1.91");
const { home, index, ask } = createHome();
await index(kernel.path, { rev: ["v6.1.89", "v6.1.90", "v6.1.91"] });

const triage = (options: object = {}) => ask("triage", { report: report(), ...options });
const shas = (commits: { sha: string }[]) => commits.map(({ sha }) => sha);
const names = (functions: { name: string }[]) => functions.map(({ name }) => name);

describe("the answer", async () => {
  const answer = await triage();

  test("ranks the driver above the system call, with reasons", () => {
    expect(answer.files[0]?.path).toBe(RING_FILE);
    const order = names(answer.functions);
    expect(order[0]).toBe("ring_drop");
    expect(order.slice(1, 4).sort()).toEqual(["ring_resize", "ring_trace", "ring_write"]);
    expect(order.slice(4).sort()).toEqual(["ksys_write", "vfs_write"]);
    expect(answer.functions.find(({ name }) => name === "ring_drop")?.reasons).toEqual(
      expect.arrayContaining([
        "freed the object",
        `changed less than a day before this revision, by ${kernel.culprit.slice(0, 12)}`,
      ]),
    );
    for (const row of [...answer.files, ...answer.functions, ...answer.commits]) expect(row.reasons).not.toEqual([]);
    expect(answer.thin).toBe(false);
  });

  test("suspects what changed the driver, and no change to comments", () => {
    expect(shas(answer.commits).slice(0, 2)).toContain(kernel.culprit);
    expect(answer.commits.find(({ sha }) => sha === kernel.culprit)?.reasons).toContain("changed ring_drop");
    expect(answer.commits.find(({ sha }) => sha === kernel.comment)).toMatchObject({
      score: 0,
      reasons: expect.arrayContaining(["changed only comments or spacing"]),
    });
  });

  test("names the later fix with its first tag, and the earlier crash with its cure", () => {
    expect(answer.laterFixes).toMatchObject([{ sha: fix, firstTag: "v6.1.91" }]);
    expect(answer.similarCrashes).toMatchObject([{ sha: kernel.earlierFix, changed: ["ring_trace"] }]);
  });

  test("names the maintainers of the first file", () => {
    expect(answer.maintainers).toEqual([
      { section: "RING", people: ["Rita <rita@example.org>"], lists: ["ring@example.org"] },
    ]);
  });

  test("fits one screen however full its lists are, the likeliest function first", () => {
    const ten = <Row>(rows: Row[]) => Array.from({ length: 10 }, (_, at) => rows[at % rows.length]!);
    const lists = ["files", "functions", "commits", "laterFixes", "similarCrashes", "crashes"] as const;
    const full = { ...answer, ...Object.fromEntries(lists.map((list) => [list, ten<unknown>(answer[list])])) };
    const lines = operation.render(full, PLAIN).split("\n");
    expect(lines.length).toBeLessThanOrEqual(36);
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(100);
    expect(lines[4]).toContain(answer.functions[0]!.name);
  });
});

test("a fix that the revision holds is not a later fix, and none is looked for when told so", async () => {
  expect((await triage({ rev: "v6.1.91" })).laterFixes).toEqual([]);
  expect((await triage({ laterFixes: false })).laterFixes).toEqual([]);
});

test("--good clears its commits", async () => {
  expect(shas((await triage()).commits)).toContain(kernel.driver);
  const { commits } = await triage({ good: "v6.1.89" });
  expect(commits[0]?.sha).toBe(kernel.culprit);
  expect(shas(commits).sort()).toEqual([kernel.culprit, kernel.comment, kernel.base].sort());
  await expect(triage({ good: "v6.1.91" })).rejects.toThrow("holds every commit");
  await expect(triage({ good: "v9" })).rejects.toMatchObject({ code: "not-found" });
});

describe("the right tree", () => {
  test.each(["6.1.90", "6.1.0-21-amd64", "6.1.90-custom+"])("%s is looked at in v6.1.90", async (release) => {
    expect(await triage({ report: report(release) })).toMatchObject({ commit: kernel.base, tree: { match: "same" } });
  });

  test.each([{ rev: "v6.1.91" }, { report: report("6.6.3") }])("a mismatch is shown: %#", async (options) => {
    const answer = await triage(options);
    expect(answer.tree).toMatchObject({ match: "different", revision: "6.1.91" });
    expect(operation.render(answer, PLAIN)).toContain("Wrong tree?");
  });

  test("a distribution's own numbering is no match and no mismatch", async () => {
    expect((await triage({ report: report("6.1.0-1036-oem") })).tree.match).toBe("unknown");
  });

  test.each([
    ["listed as such", "Not tainted 6.1.90 #1\nModules linked in: ring vendor(O)"],
    ["known only by the taint", "Tainted: G           O       6.1.90 #1"],
  ])("a module from outside the tree, %s, is not bound to a namesake", async (_, machine) => {
    const text = `BUG: kernel NULL pointer dereference, address: 0000000000000008
CPU: 0 PID: 30 Comm: repro ${machine}
RIP: 0010:ring_write+0x48/0x60 [vendor]
Call Trace:
 absent_function+0x1/0x9
 vfs_write+0x22/0x40
 ksys_write+0x14/0x20`;
    const answer = await triage({ report: text, limit: 0 });
    expect(answer.missingFrames).toEqual([
      { function: "ring_write", reason: "module vendor is not built from this tree" },
      { function: "absent_function", reason: "no such function" },
    ]);
    expect(answer.functions.flatMap(({ reasons }) => reasons)).not.toContain("crashed here");
    expect(answer.thin).toBe(true);
  });
});

test("a report from another project gets no suspects", async () => {
  const answer = await triage({ report: "Call Trace:\n one_thing+0x1/0x9\n another_thing+0x1/0x9" });
  expect(answer).toMatchObject({ thin: true, files: [], functions: [], commits: [], laterFixes: [] });
});

test("a further crash can be chosen", async () => {
  const two = `${report()}\nWARNING: CPU: 0 PID: 1 at init/main.c:3 start_kernel+0x1/0x9\nCall Trace:\n panic+0x1/0x9`;
  const answer = await triage({ report: two, crash: 2 });
  expect(answer.crashes).toHaveLength(2);
  expect(answer.functions[0]?.name).toBe("start_kernel");
  await expect(triage({ report: two, crash: 3 })).rejects.toThrow("it holds 2");
});

test("without history, functions are still ranked", async () => {
  const bare = createHome();
  await bare.index(kernel.path, { only: ["code"] });
  const answer = await bare.ask("triage", { report: report() });
  expect(answer).toMatchObject({ commits: [], files: { 0: { path: RING_FILE } } });
  expect(answer.notes.join()).toContain("history is not indexed");
});

describe("--vmlinux", async () => {
  const source = `static inline __attribute__((always_inline)) int slot_read(int *slot)
{
	return *(volatile int *)slot;
}

int queue_peek(int *slot)
{
	return slot_read(slot);
}

int queue_end(void)
{
	return 0;
}
`;
  const repository = createRepository("queue");
  repository.commit("Add a queue", { "queue.c": source });
  const project = createHome();
  await project.index(repository.path);
  const vmlinux = join(temporaryFolder(), "vmlinux");
  const flags = ["-g", "-O1", "-fcf-protection=none", "-nostdlib", "-static", "-Wl,-e,queue_peek"];
  execFileSync("cc", [...flags, "-o", vmlinux, "queue.c"], { cwd: repository.path });
  const symbols = execFileSync("nm", [vmlinux], { encoding: "utf8" });
  const address = (name: string) => Number.parseInt(new RegExp(`(\\w+) T ${name}`).exec(symbols)![1]!, 16);
  const size = address("queue_end") - address("queue_peek");
  const oops = (bytes: number) =>
    `BUG: kernel NULL pointer dereference, address: 0\nRIP: 0010:queue_peek+0x0/0x${bytes.toString(16)}\n`;

  test("turns an offset into lines and an inlined frame", async () => {
    const { crash, functions } = await project.ask("triage", { report: oops(size), vmlinux });
    expect(crash.frames).toMatchObject([
      { function: "slot_read", line: 3, inlined: true },
      { function: "queue_peek", line: 8 },
    ]);
    expect(crash.title).toMatch(/ in slot_read$/);
    expect(functions.find(({ name }) => name === "slot_read")?.reasons).toContain("crashed here");
  });

  test("ignores another build, and refuses what is no ELF file", async () => {
    const other = await project.ask("triage", { report: oops(size + 16), vmlinux });
    expect(other.crash.frames).toEqual([{ function: "queue_peek", offset: 0, size: size + 16 }]);
    expect(other.notes.join()).toContain("is not the build that crashed");
    writeFileSync(`${vmlinux}.txt`, "text");
    await expect(project.ask("triage", { report: oops(size), vmlinux: `${vmlinux}.txt` })).rejects.toThrow("ELF");
  });
});

test("MAINTAINERS patterns follow the kernel's rules", () => {
  const lines = "NET\nF:\tnet/\nX:\tnet/ipv6/\nTCP\nF:\tnet/ipv4/tcp*.c\nTOP\nF:\tnet/*\nTHE REST\nF:\t*\nF:\t*/".split(
    "\n",
  );
  const sections = (path: string) => maintainersOf(lines, path).map(({ section }) => section);
  expect(sections("net/ipv4/tcp_input.c")).toEqual(["TCP", "NET"]);
  expect(sections("net/socket.c")).toEqual(["TOP", "NET"]);
  expect(sections("net/ipv6/route.c")).toEqual(["THE REST"]);
});

test("eval triage mines the repository's own fixes, and scores them beside the baseline", async () => {
  const { status, stdout } = await faultline(["eval", "triage", "--json"], { home });
  expect(status).toBe(0);
  const { cases, measures } = JSON.parse(stdout);
  expect(cases).toMatchObject([
    { fix, triage: { file: 1 }, baseline: { file: 1, function: 5 } },
    { fix: kernel.earlierFix, baseline: { function: null } },
  ]);
  expect(measures).toEqual(
    expect.arrayContaining([
      { name: "Fixed function in the top 10", cases: 2, baseline: 50, triage: 100 },
      { name: "Introducing commit in the top 10", cases: 1, baseline: 100, triage: 100 },
    ]),
  );
});
