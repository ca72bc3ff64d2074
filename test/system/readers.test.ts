import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { Database } from "../../src/data/index/database.js";
import { packageFile } from "../../src/data/package-file.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { answersOf, createReleases, expectIntact } from "../support/releases.js";
import { temporaryFolder } from "../support/repository.js";

test("during writes, a revision answers as before, and the new one is absent or complete", async () => {
  const [repository, { home, index }] = [createReleases(), createHome()];
  repository.release("v1", 40);
  await index(repository.path);
  const before = await answersOf(home, "v1");
  repository.release("v2", 140, 140);

  let writing = true;
  const written = (async () => {
    await faultline(["index", repository.path, "--only", "code,history"], { home });
    const complete = await answersOf(home, "v2");
    await faultline(["remove", "v2"], { home });
    return complete;
  })().finally(() => (writing = false));
  const seen = [];
  while (writing) {
    expect(await answersOf(home, "v1")).toEqual(before);
    seen.push(await answersOf(home, "v2"));
    await expectIntact(home);
  }
  const complete = await written;
  expect(Object.values(complete)).not.toContain("absent");
  for (const answers of seen) {
    for (const stage of ["code", "history"] as const)
      expect(["absent", complete[stage]]).toContainEqual(answers[stage]);
  }
});

test("the write-ahead log stays bounded while some reader always has a transaction open", async () => {
  const file = join(temporaryFolder(), "index.db");
  const database = new Database(file, "write");
  // Each connection starts to read before the other has stopped, which is what starves SQLite's own checkpoints.
  const script = `const { parentPort, workerData: [module, file] } = require("node:worker_threads");
    const connections = [0, 1].map(() => new (require(module))(file, { readonly: true }));
    let turn = 0;
    setInterval(() => {
      const [starting, ending] = turn++ % 2 ? connections : connections.toReversed();
      starting.exec("BEGIN; SELECT max(id) FROM change_text");
      if (ending.inTransaction) ending.exec("COMMIT");
      parentPort.postMessage(turn);
    }, 100);`;
  const reader = new Worker(script, { eval: true, workerData: [packageFile("node_modules/better-sqlite3"), file] });
  await once(reader, "message");

  const [mebibyte, batch] = [Buffer.alloc(2 ** 20, 1), 16];
  let largest = 0;
  for (let written = 0; written < 640; written += batch) {
    database.begin();
    for (let row = 0; row < batch; row++)
      database.run("INSERT OR REPLACE INTO change_text VALUES (?, ?)", row, mebibyte.fill(written / batch));
    database.commit();
    largest = Math.max(largest, statSync(`${file}-wal`).size / 2 ** 20);
  }
  await reader.terminate();
  database.close();
  expect(largest).toBeGreaterThan(2 * batch);
  expect(largest).toBeLessThanOrEqual(256);
});
