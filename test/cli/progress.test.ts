import { expect, test } from "vitest";
import { createProgressView } from "../../src/cli/progress.js";

/** What is written while 1,000 files are done at 10 a second. */
function watch(isTTY: boolean) {
  let written = "";
  let now = 0;
  const view = createProgressView({ isTTY, columns: 40, write: (text) => (written += text) }, () => now);
  for (let done = 0; done <= 1000; done++, now += 100) view.show({ stage: "code", done, total: 1000 });
  view.show({ stage: "history", message: "listing\x1b[2J\ncommits" });
  view.clear();
  return written;
}

test("a log gets a line now and then, with the time left", () => {
  const lines = watch(false).trimEnd().split("\n");
  expect(lines).toHaveLength(12);
  expect(lines[1]).toBe("code: 100 of 1,000 (10%), 1 min 30 s left");
  expect(lines.slice(-2)).toEqual(["code: 1,000 of 1,000 (100%)", "history: listing commits"]);
});

test.each([
  [
    { stage: "code", message: "files of revision 2 of 4", done: 3, total: 6 },
    "code: 3 of 6 files of revision 2 of 4 (50%)",
  ],
  [{ stage: "build", message: "fs/pipe.o", done: 4 }, "build: fs/pipe.o (4 done)"],
  [{ stage: "baseline", done: 0 }, "baseline"],
])("%j reads %s", (progress, line) => {
  const written: string[] = [];
  createProgressView({ write: (text) => written.push(text) }).show(progress);
  expect(written).toEqual([`${line}\n`]);
});

test("a terminal gets one line, redrawn within its width", () => {
  const written = watch(true);
  const drawings = written.split("\r\x1b[K");
  expect(drawings).toContain("code: 900 of 1,000 (90%), 10 s left");
  expect(drawings.slice(0, -1).every((drawing) => drawing.length < 40 && !drawing.includes("\n"))).toBe(true);
  expect(drawings.at(-1)).toBe("code: 1,000 of 1,000 (100%)\nhistory: listing commits\n");
});
