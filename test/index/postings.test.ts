import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Database } from "../../src/data/index/database.js";
import { nameKey } from "../../src/data/index/postings/keys.js";
import { documentsWith } from "../../src/data/index/postings/reader.js";
import { listSegments } from "../../src/data/index/postings/segment.js";
import { PostingsWriter, removeDocuments } from "../../src/data/index/postings/writer.js";
import { temporaryFolder } from "../support/repository.js";

test("postings read back as written, through merges and removals", () => {
  const database = new Database(join(temporaryFolder(), "index.db"), "write");
  const writer = new PostingsWriter(database, "words");
  const names = fc.array(
    fc.nat(600).map((n) => `word${n}`),
    { maxLength: 30, size: "max" },
  );
  const documents = fc
    .sample(names, { seed: 1, numRuns: 3000 })
    .map((words, at) => ({ id: at * 50, words: ["common", ...words] }));
  const removed = new Set(documents.map(({ id }) => id).filter((id) => id % 7 === 0));
  database.transaction(() => {
    for (const [at, { id, words }] of documents.entries()) {
      writer.add(id, Uint32Array.from(words, nameKey));
      if (at % 100 === 99) writer.flush();
    }
    removeDocuments(database, "words", removed);
  });

  expect(listSegments(database, "words").length).toBeLessThan(12);
  for (const name of ["common", "absent", ...Array.from({ length: 601 }, (_, n) => `word${n}`)]) {
    const expected = documents.flatMap(({ id, words }) =>
      removed.has(id) ? [] : words.filter((word) => word === name).map(() => id),
    );
    expect([...documentsWith(database, "words", name)]).toEqual(expected);
  }
  database.close();
});
