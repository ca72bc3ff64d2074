import { expect, test } from "vitest";
import { parseReport } from "../../../src/parse/report/parse-report.js";
import { fixture, show } from "./readings.js";

const frame = (symbol: string | undefined, imageIndex: number) => ({
  imageOffset: 64,
  symbol,
  symbolLocation: 8,
  imageIndex,
});
const body = {
  exception: { codes: "0x0, 0x0", rawCodes: [0, 0], type: "EXC_CRASH", signal: "SIGABRT" },
  faultingThread: 1,
  threads: [
    { id: 1, frames: [frame("main", 0)], threadState: { x: [{ value: 0, symbol: "ring_table" }] } },
    {
      id: 2,
      frames: [
        frame("__pthread_kill", 1),
        frame("abort", 1),
        { ...frame("ring::Queue<int>::put(int const&)", 0), sourceFile: "ring.cc", sourceLine: 52 },
        frame(undefined, 0),
        frame("ring_worker", 0),
      ],
    },
    { id: 3, frames: [frame("ring_idle", 0)] },
  ],
  usedImages: [{ name: "Ring Viewer" }, { name: "libsystem_c.dylib" }],
};
const compact = JSON.stringify(body);

test.each([
  ["indented", JSON.stringify(body, null, 2)],
  ["broken in the middle of words", compact.replace(/.{150}/g, "$&\n")],
  ["cut off after the thread that crashed", compact.slice(0, compact.indexOf("ring_idle"))],
])("an .ips report, %s", (_, text) => {
  expect(show(parseReport(text)).slice(0, 3)).toEqual([
    "abort | abort in ring::Queue::put",
    "access: ring::Queue::put:52 ring_worker",
    "other: main",
  ]);
});

test("the JSON below a translated report is the same crash", () => {
  const translated = fixture("macos_crash_report.txt");
  expect(show(parseReport(`${translated}\nFull Report\n-----------\n\n${compact}`))).toEqual(
    show(parseReport(translated)),
  );
});

test("the lines after it keep their numbers", () => {
  const text = fixture("macos_ips_json.txt");
  const [, next] = parseReport(`${text}BUG: soft lockup - CPU#1 stuck for 23s!`);
  expect(next?.firstLine).toBe(text.split("\n").length);
});
