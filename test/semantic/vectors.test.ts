import { cpSync, mkdirSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dot, normalize } from "../../src/data/embedding/embedder.js";
import { Bitmap } from "../../src/data/index/bitmap.js";
import { selectCommits } from "../../src/data/index/vector-selection.js";
import { VECTOR_FORMAT, type VectorHeader, VectorStore } from "../../src/data/index/vectors.js";
import { packageFile } from "../../src/data/package-file.js";
import { temporaryFolder } from "../support/repository.js";

const [ROWS, DIMENSIONS] = [3000, 64];
const all = Array.from({ length: ROWS }, (_, commit) => commit);
const vectors = all.map((commit) =>
  normalize(
    Float32Array.from({ length: DIMENSIONS }, (_, at) => (Math.sin(commit * DIMENSIONS + at + 1) * 43758.5) % 1),
  ),
);
// A commit without words has no direction.
vectors[7]!.fill(0);

const header: VectorHeader = {
  format: VECTOR_FORMAT,
  recipe: { model: "noise", source: "endpoint", unit: "commits" },
  fingerprint: [...vectors[0]!],
  historyEpoch: "first",
};
const folder = temporaryFolder();
const store = new VectorStore();
afterAll(() => store.close());

beforeAll(async () => {
  // What a writer leaves when it is killed before its first commit.
  mkdirSync(join(folder, "vectors/commits-0.lance/data"), { recursive: true });
  expect(await store.open(folder)).toBeUndefined();
  await store.add(folder, header, all.slice(0, 2500), vectors.slice(0, 2500));
  await store.updateIndex(folder, () => {});
  await store.add(folder, header, all.slice(2500), vectors.slice(2500));
});

test.each([
  ["every commit", () => true],
  ["the oldest few", (commit: number) => commit < 30],
  ["more scattered runs than the filter holds", (commit: number) => commit % 97 === 0],
])("search among %s agrees with plain arithmetic", async (_, wanted) => {
  const table = (await store.open(folder))!;
  expect(table).toMatchObject({ header, rows: ROWS, indexed: 2500 });
  const chosen = all.filter(wanted);
  const query = vectors[2999]!;
  const expected = chosen.sort((a, b) => dot(query, vectors[b]!) - dot(query, vectors[a]!)).slice(0, 5);
  for (const exact of [false, true]) {
    const found = await store.nearest(table, query, selectCommits(table.embedded, Bitmap.of(chosen)), 100, exact);
    expect(found).toHaveLength(Math.min(100, chosen.length));
    expect(found.slice(0, 5).map(({ commit }) => commit)).toEqual(expected);
    for (const { commit, similarity } of found) expect(similarity).toBeCloseTo(dot(query, vectors[commit]!), 2);
  }
});

test("a selection's few ranges hold every wanted commit that has a vector", () => {
  const ids = fc.uniqueArray(fc.nat(150), { size: "large" });
  const property = fc.property(ids, ids, (embedded, wanted) => {
    const both = embedded.filter((commit) => wanted.includes(commit));
    const { count, ranges = [[0, 150]] } = selectCommits(Bitmap.of(embedded), Bitmap.of(wanted));
    expect(count).toBe(both.length);
    expect(ranges.length).toBeLessThanOrEqual(16);
    expect(both.filter((commit) => !ranges.some(([low, high]) => low <= commit && commit <= high))).toEqual([]);
  });
  fc.assert(property, { seed: 4 });
});

test("vectors whose length is no multiple of 8 get an approximate index too", async () => {
  const [odd, cut] = [temporaryFolder(), vectors.map((vector) => normalize(vector.slice(0, 20)))];
  await store.add(odd, { ...header, fingerprint: [...cut[0]!] }, all, cut);
  await store.updateIndex(odd, () => {});
  const table = (await store.open(odd))!;
  expect(table.indexed).toBe(ROWS);
  const everything = selectCommits(table.embedded, table.embedded);
  expect(await store.nearest(table, cut[5]!, everything, 1)).toMatchObject([{ commit: 5 }]);
});

test.each([
  ["truncated", (file: string) => truncateSync(file, 99)],
  ["deleted", (file: string) => rmSync(file)],
])("verifying finds a file of the approximate index that was %s", async (_, harm) => {
  const copy = temporaryFolder();
  cpSync(folder, copy, { recursive: true });
  const files = readdirSync(copy, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".idx"));
  harm(join(copy, files[0]!));
  await expect(store.verify(copy)).rejects.toMatchObject({ code: "damaged-index" });
  expect(await store.verify(folder)).toMatchObject({ rows: ROWS });
});

test("vectors of a newer format are refused", async () => {
  const newer = temporaryFolder();
  await store.add(newer, { ...header, format: VECTOR_FORMAT + 1 }, [0], [vectors[0]!]);
  await expect(store.open(newer)).rejects.toMatchObject({ code: "newer-format" });
});

test("a thread can be stopped while it searches, as the server does at a deadline", async () => {
  const script = `const { parentPort, workerData: [module, folder] } = require("node:worker_threads");
    import(module).then(async ({ VectorStore }) => {
      for (const store = new VectorStore(); ; ) parentPort.postMessage((await store.open(folder)).rows);
    });`;
  const worker = new Worker(script, { eval: true, workerData: [packageFile("dist/data/index/vectors.js"), folder] });
  expect(await new Promise((resolve, reject) => worker.once("message", resolve).once("error", reject))).toBe(ROWS);
  expect(await worker.terminate()).toBe(1);
});
