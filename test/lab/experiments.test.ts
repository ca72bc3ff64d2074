import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runOnce } from "../../src/contract/operations/run.js";
import { runTarget } from "../../src/lab/operations.js";
import { temporaryFolder } from "../support/repository.js";
import { createProject } from "./project.js";

const QUEUE = `#include <stdlib.h>
#include <string.h>

struct queue { int length; char *name; int *cells; };

struct queue *queue_new(const char *name, int length)
{
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return NULL;
	queue->name = strdup(name);
	queue->cells = calloc(length, sizeof(int));
	queue->length = length;
	return queue;
}

int queue_put(struct queue *queue, int index)
{
	queue->cells[index] = index;
	return 0;
}
`;
const MAIN = `#include <stdlib.h>
struct queue *queue_new(const char *name, int length);
int queue_put(struct queue *queue, int index);
struct queue *queue;

int main(int count, char **words)
{
	queue = queue_new("inbox", 4);
	if (!queue)
		return 3;
	for (int i = 0; i < atoi(words[1]); i++)
		queue_put(queue, i);
	return 0;
}
`;
const RACE = `#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

int *shared;

void *drop(void *unused)
{
	usleep(100000);
	int *old = shared;
	shared = NULL;
	free(old);
	return NULL;
}

int main(void)
{
	pthread_t other;
	shared = calloc(1, sizeof(int));
	pthread_create(&other, NULL, drop, NULL);
	int *mine = shared;
	if (mine)
		*mine = 1;
	return pthread_join(other, NULL);
}
`;
const build = "cc -g -fsanitize=address -o prog main.c queue.c && cc -g -fsanitize=address -pthread -o race race.c";
const project = createProject({ "main.c": MAIN, "queue.c": QUEUE, "race.c": RACE });
const run = (input) => runTarget(runOnce.input.parse({ build, ...input }), { home: project.home, cwd: project.path });

describe("a probe", () => {
  test("prints expressions and the stack where its condition holds, and equal records once", async () => {
    const probe = ["queue_put print index; queue->name if index >= 2", "queue.c:20 print queue->length", "queue_new"];
    const { outcome, probes } = await run({ run: "./prog 4", probe });
    expect(outcome).toBe("clean");
    expect(probes[0].summary).toBe("Reached 4 times. The condition held 2 times.");
    expect(
      probes[0].records.map(({ text }) =>
        text
          .replace(/0x\w+ /, "")
          .split("\n")
          .slice(0, 2),
      ),
    ).toEqual([
      ["index = 2", 'queue->name = "inbox"'],
      ["index = 3", 'queue->name = "inbox"'],
    ]);
    expect(probes[0].records[0].text).toContain("in queue_put queue.c:20 < main main.c:12");
    expect(probes[1].records).toMatchObject([{ hits: [2, 3, 5, 7], text: expect.stringContaining("length = 4") }]);
    expect(probes[2].records[0].text).toMatch(/^name = .*"inbox"\nlength = 4\n/);
  });

  test("shows the objects as they were at the crash, in any frame", async () => {
    const probe = ["crash print *queue; index", "crash:main print i", "crash:absent"];
    const { crashes, probes } = await run({ run: "./prog 9", probe });
    expect(crashes[0].kind).toBe("out-of-bounds");
    expect(probes[0].records[0].text).toMatch(/\*queue = \{length = 4, name = .*"inbox".*\nindex = 4\nin queue_put/);
    expect(probes[1].records[0].text).toMatch(/^i = 4\n/);
    expect(probes[2]).toMatchObject({ summary: "The crash's stack has no such frame.", records: [] });
  });

  test("changes nothing, calls nothing, and says why an expression has no value", async () => {
    const { outcome, probes } = await run({
      run: "./prog 1",
      probe: ["queue_put print index = 99; exit(1); nope; index"],
    });
    expect(outcome).toBe("clean");
    expect(probes[0].records[0].text).toMatch(
      /Cannot access memory.*\n.*(Cannot call|may-call).*\n.*No symbol "nope".*\nindex = 0\n/,
    );
  });

  test.each(['main print $_shell("true")', "main print 1\nshell true", "main print 1\\", "-f main"])(
    "%j is refused",
    (text) => {
      expect(runOnce.input.safeParse({ probe: [text] }).success).toBe(false);
    },
  );

  test("stops at a line that only calls an inlined function, and says if a line has no code", async () => {
    const source = `volatile int held = 1, after;
static inline void unlock(void) { held = 0; }
int main(void)
{
	after = 1;
	unlock();

	after = 2;
	return 0;
}
`;
    const inlined = createProject({ "lock.c": source });
    const input = {
      build: "cc -g -O2 -gno-statement-frontiers -o lock lock.c",
      run: "./lock",
      probe: ["lock.c:6 print held", "lock.c:7 print held"],
    };
    const { probes, notes } = await runTarget(runOnce.input.parse(input), { home: inlined.home, cwd: inlined.path });
    expect(probes.map(({ records }) => records[0].text)).toEqual([
      "held = 1\nin main lock.c:6",
      "held = 0\nin main lock.c:8",
    ]);
    expect(notes).toEqual(["lock.c:7 has no code, so line 8 stood for it."]);
  });

  test("at a place that is not built is the caller's mistake", async () => {
    await expect(run({ run: "./prog 1", probe: ["nowhere"] })).rejects.toThrow(/no code at nowhere/);
  });
});

describe("a condition", () => {
  test("fails the nth allocation of a function, and no other", async () => {
    const outcomes = [];
    for (const nth of [1, 2, 3, 4]) outcomes.push(await run({ run: "./prog 1", failAlloc: [`queue_new:${nth}`] }));
    expect(outcomes.map(({ outcome, exitStatus }) => [outcome, exitStatus])).toEqual([
      ["clean", 3],
      ["clean", 0],
      ["crashed", 1],
      ["clean", 0],
    ]);
    expect(outcomes.map(({ unmet }) => unmet.length)).toEqual([0, 0, 0, 1]);
    await expect(run({ run: "./prog 1", failAlloc: ["queue_put"] })).rejects.toThrow(/no place for a failure/);
  });

  test("holds for both builds, and the verdict lists it", async () => {
    const checked = QUEUE.replace("\tqueue->length =", "\tif (!queue->cells)\n\t\treturn NULL;\n\tqueue->length =");
    const options = { build, run: "ASAN_OPTIONS=detect_leaks=0 ./prog 1", failAlloc: ["queue_new:3"] };
    expect(await project.validate({ "queue.c": checked }, options)).toMatchObject({
      verdict: "crash-gone",
      concerns: [],
      conditions: ["a failure of allocation 3 in queue_new"],
    });
    const elsewhere = { "queue.c": `${QUEUE}\nint unused;\n` };
    expect(await project.validate(elsewhere, options)).toMatchObject({ verdict: "still-crashes" });
    const dodging = `#include <stdlib.h>\nstatic void *cells(int n) { return calloc(n, sizeof(int)); }\n${QUEUE.replace("calloc(length, sizeof(int))", "cells(length)")}`;
    expect((await project.validate({ "queue.c": dodging }, options)).concerns).toContainEqual({
      kind: "path-not-reached",
      message: "The patched build never came to a failure of allocation 3 in queue_new.",
    });
  });

  test("widens a race, and follows its line when a patch moves that", async () => {
    const options = { build, run: "./race", waitAt: ["race.c:23:600"] };
    const moved = RACE.replace("int main", `${"\n".repeat(30)}int main`);
    expect(await project.validate({ "race.c": moved }, options)).toMatchObject({
      verdict: "still-crashes",
      baseline: { crashes: 3, runs: 3, crash: { kind: "use-after-free" } },
    });
  });
});

test("what a void function leaves in its register is no refusal", async () => {
  const source = `#include <stdlib.h>
int *cells;
int status(void) { return -2; }
void fill(int count)
{
	if (count > 4)
		cells[count] = 1;
	status();
}
int main(void) { cells = malloc(16); fill(5); free(cells); return 0; }
`;
  const voided = createProject({ "fill.c": source });
  const options = { build: "cc -g -fsanitize=address -o fill fill.c", run: "./fill" };
  const { concerns } = await voided.validate({ "fill.c": source.replace("count > 4", "count > 9") }, options);
  expect(concerns.map(({ kind }) => kind)).toEqual(["path-not-reached"]);
});

test("a program's input is given byte for byte, and only to a command that reads it", async () => {
  const repro = join(temporaryFolder(), "input");
  writeFileSync(repro, Buffer.from([0xff, 0x0d, 0x0a, 0]));
  expect((await run({ run: 'od -An -tx1 "$FAULTLINE_REPRO"', repro })).output.trim()).toBe("ff 0d 0a 00");
  await expect(run({ run: "./prog 1", repro })).rejects.toThrow(/\$FAULTLINE_REPRO/);
});
