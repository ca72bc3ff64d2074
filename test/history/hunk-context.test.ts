import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { joinHunks } from "../../src/web/code/join-hunks.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const numbered = (word: string, count: number) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`);

test("hunks with context are those of git, and a missing repository is noted", async () => {
  const repository = createRepository();
  const lines = numbered("line", 400);
  repository.commit("Start", { "a.c": lines.join("") });
  // At both ends, close together, just touching, apart, and longer than one piece.
  const edits = [
    [399, 1, 2],
    [200, 150, 20],
    [100, 2, 230],
    [41, 1, 1],
    [33, 1, 1],
    [26, 1, 0],
    [22, 0, 1],
    [20, 1, 1],
    [0, 1, 0],
  ];
  for (const [at, removed, added] of edits) lines.splice(at!, removed!, ...numbered(`new ${at}`, added!));
  const sha = repository.commit("Edit", { "a.c": lines.join("") });
  const { index, ask } = createHome();
  await index(repository.path);

  const signs = { normal: " ", delete: "-", insert: "+" };
  const shown = joinHunks((await ask("show", { sha, context: 3 })).hunks);
  const theirs = repository.git("show", "-U3", sha).split("\n");
  expect(shown.map(({ content }) => content.match(/@@.*@@/)![0])).toEqual(
    theirs.flatMap((line) => line.match(/^@@.*@@/) ?? []),
  );
  expect(shown.flatMap(({ changes }) => changes.map(({ type, content }) => signs[type] + content))).toEqual(
    theirs.filter((line) => /^[-+ ](line|new)/.test(line)),
  );

  renameSync(repository.path, `${repository.path}-moved`);
  const bare = await ask("show", { sha, context: 3 });
  expect([bare.hunks[0]!.after, bare.notes]).toEqual([undefined, [expect.stringContaining("repository is gone")]]);
});
