import { expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

test("an open index sees at once every way in which a name can move", async () => {
  const { git, commit, path } = createRepository();
  const first = commit("One", { "a.c": "int one;\n" });
  const second = commit("Two", { "a.c": "int two;\n" });
  git("branch", "topic/x", first);
  git("tag", "v1", first);
  const { index, ask } = createHome();
  await index(path, { rev: [first, second], only: ["code"] });

  for (const change of [
    ["status"],
    ["tag", "-f", "v1", second],
    ["reset", "--hard", first],
    ["pack-refs", "--all"],
    ["branch", "-f", "topic/x", second],
    ["checkout", "topic/x"],
    ["update-ref", "refs/heads/topic/x", first],
    ["tag", "main", second],
    ["pack-refs", "--all"],
    ["tag", "-d", "main"],
    ["checkout", "--detach", second],
  ]) {
    git(...change);
    for (const rev of ["HEAD", "main", "topic/x", "v1", "HEAD"]) {
      const expected = git("-c", "core.warnAmbiguousRefs=false", "rev-parse", rev);
      expect((await ask("def", { name: "one", rev })).commit, `${rev} after ${change}`).toBe(expected);
    }
  }
});
