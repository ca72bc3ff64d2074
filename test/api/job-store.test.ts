import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { JobStore } from "../../src/data/job-store.js";
import { temporaryFolder } from "../support/repository.js";

const FACTS = { rev: "v1", target: "kasan", model: null, case: null };

function openStore(home = temporaryFolder()) {
  const store = new JobStore(home);
  onTestFinished(() => store.close());
  const add = (facts = {}) =>
    store.add({ kind: "fix", repo: "ring", title: "A crash", input: { report: "BUG" } }, { ...FACTS, ...facts }, 0);
  return { store, add };
}

test("the jobs of release 0.1.0 stay, and new ones have their facts beside them", () => {
  const home = temporaryFolder();
  const old = openStore(home).add();
  const columns = ["rev", "target", "model", "caseId"].map((column) => `ALTER TABLE jobs DROP ${column};`);
  new Sqlite(join(home, "jobs.sqlite")).exec(`${columns.join("")} PRAGMA user_version = 1`).close();

  const { store, add } = openStore(home);
  expect(store.list(-1, undefined)).toMatchObject([{ id: old, title: "A crash", rev: null, target: null }]);
  expect(store.get(add())).toMatchObject(FACTS);
});

test("a case's jobs are its own and its trajectories'", () => {
  const { store, add } = openStore();
  const [own, ofTrajectory] = [add(), add({ case: "3f9c.2" }), add({ case: "3f9c00" })];
  store.amend(own, { case: "3f9c" });
  expect(store.list(-1, undefined, "3f9c")).toMatchObject([{ id: ofTrajectory }, { id: own, target: "kasan" }]);
});

test("an ended job keeps its input until a hundred more have come, and a waiting one keeps it", () => {
  const { store, add } = openStore();
  const [ended, waiting] = [add(), add()];
  store.move(ended, "failed");
  expect(store.input(ended)).toEqual({ report: "BUG" });
  for (let count = 0; count < 100; count++) add();
  expect([store.input(ended), store.input(waiting)]).toEqual([undefined, { report: "BUG" }]);
});
