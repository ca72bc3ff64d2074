import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createEvidence } from "../../src/api/evidence.js";
import { removeRevision } from "../../src/indexer/remove-revision.js";
import { createHome } from "../support/evidence.js";
import { expectIntact } from "../support/releases.js";
import { createRepository } from "../support/repository.js";

const sizeOf = (home: string) => statSync(join(home, "indexes/project/index.db")).size;
const hashOf = (n: number) => createHash("md5").update(String(n)).digest("hex");
/** Three lines for each function, which do not compress well. */
const functions = (count: number) =>
  Array.from({ length: count }, (_, n) => `int read_${n}(void) {\n\treturn load_${n}(0x${hashOf(n)});\n}\n`);

test("a diff that many branches repeat is stored once, and found on each", async () => {
  const [repository, { home, index, ask }] = [createRepository(), createHome()];
  const root = repository.commit("start", { README: "hello\n" });
  const text = functions(4000).join("");
  const branch = (n: number) => {
    repository.git("checkout", "-qb", `stable-${n}`, root);
    // Another file, so other blobs, but the same changed lines.
    return repository.commit(`add the table to ${n}`, { README: `hello\n${text}`, [`note-${n}`]: `${n}\n` });
  };
  const shas = [branch(0)];
  await index(repository.path, { only: ["history"] });
  const once = sizeOf(home);
  for (let n = 1; n < 12; n++) shas.push(branch(n));
  await index(repository.path, { only: ["history"], rev: ["HEAD", "stable-5"] });

  expect(sizeOf(home)).toBeLessThan(1.3 * once);
  const found = async (scope: object) =>
    (await ask("commits", { pattern: hashOf(3999), in: "diff", ...scope })).results.map(({ sha }) => sha);
  expect(await found({ rev: "stable-5" })).toEqual([shas[5]]);
  expect((await found({ all: true })).sort()).toEqual(shas.toSorted());
  await expectIntact(home);
});

test("versions of a large file share what an edit leaves alone, and each answers with its own lines", async () => {
  const [repository, { home, index, ask }] = [createRepository(), createHome()];
  const parts = functions(30_000);
  const release = async (tag: string, text: string[]) => {
    repository.commit(tag, { "big.c": text.join("") });
    repository.git("tag", tag);
    await index(repository.path, { only: ["code"] });
  };
  await release("v1", parts);
  const once = sizeOf(home);
  await release("v2", parts.toSpliced(100, 0, "int added;\n"));
  expect(sizeOf(home)).toBeLessThan(1.1 * once);

  async function expectLines(rev: string, shift: number) {
    for (const n of [50, 101, 17_000, 29_999]) {
      const line = 3 * n + 1 + (n > 100 ? shift : 0);
      const [definitions, hits, callers] = await Promise.all([
        ask("def", { name: `read_${n}`, rev }),
        ask("grep", { pattern: hashOf(n), rev }),
        ask("refs", { name: `load_${n}`, rev }),
      ]);
      expect(definitions.results).toMatchObject([{ startLine: line, endLine: line + 2 }]);
      expect(hits.results).toMatchObject([{ line: line + 1 }]);
      expect(callers.results).toMatchObject([{ line: line + 1 }]);
    }
    await expectIntact(home);
  }
  await expectLines("v1", 0);
  await expectLines("v2", 1);

  // A reader that is asked often reads the copies in another way.
  const evidence = createEvidence({ home });
  const { code } = await evidence.context().snapshot({ rev: "v2" });
  const counts = Array.from({ length: 1000 }, () => [...code.chunksMeeting("ret")].length);
  expect(new Set(counts)).toEqual(new Set([code.file("big.c")?.chunkCount]));
  evidence.close();

  // The version that first had the chunks goes, and then one that borrowed them.
  await removeRevision(home, { rev: "v1" });
  await expectLines("v2", 1);
  await release("v3", parts.toSpliced(100, 0, "int added;\n\n"));
  await removeRevision(home, { rev: "v2" });
  await expectLines("v3", 2);
  await removeRevision(home, { rev: "v3" });
  expect(sizeOf(home)).toBeLessThan(0.1 * once);
});
