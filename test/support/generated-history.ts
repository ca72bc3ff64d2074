import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { createRepository } from "./repository.js";

const CALLS = ["kfree", "mutex_lock", "mutex_unlock", "list_del", "spin_lock"];
const VERBS = ["fix a leak in", "tidy", "speed up", "lock", "naïvely rework"];
export const FUNCTIONS = ["alpha", "beta", "gamma", "delta"];
const FUNCTIONS_OF: Record<string, string[]> = { "core.c": ["alpha", "beta"], "net/sock.c": ["gamma", "delta"] };

/** A history of edits to four functions, on branches that are merged back, with conflicts and a renamed file. */
export function generateHistory(seed: number, steps = 36) {
  const repository = createRepository();
  const dice = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: steps * 20 });
  const roll = (sides: number) => dice.pop()! % sides;
  let serial = 0;
  // No two statements are alike, so that there is one right diff and one right blame.
  const statement = () => `\t${CALLS[roll(CALLS.length)]}(item_${serial++});`;
  const body = (name: string) => [`int ${name}(void)`, "{", ...Array.from({ length: 8 }, statement), "}", ""];
  const fileOf = (name: string) => repository.git("grep", "-l", `^int ${name}(`);
  const read = (path: string) => readFileSync(join(repository.path, path), "utf8");

  function edit() {
    const name = FUNCTIONS[roll(FUNCTIONS.length)]!;
    const path = fileOf(name);
    const lines = read(path).split("\n");
    const start = lines.indexOf(`int ${name}(void)`) + 2;
    const length = lines.indexOf("}", start) - start;
    const removed = length > 4 ? roll(3) : 0;
    lines.splice(
      start + roll(length - removed),
      removed,
      ...Array.from({ length: roll(2) + Number(removed === 0) }, statement),
    );
    repository.commit(`${VERBS[roll(VERBS.length)]} ${name}\n\nIt calls ${CALLS[roll(CALLS.length)]}.`, {
      [path]: lines.join("\n"),
    });
  }

  function merge(branch: string) {
    repository.gitOrNothing("merge", "--no-ff", "--no-commit", branch);
    const conflicted = repository.git("diff", "--name-only", "--diff-filter=U").split("\n").filter(Boolean);
    const resolve = (path: string) =>
      read(path)
        .replace(/^(<{7}|>{7}).*\n/gm, "")
        .replace(/^={7}$/gm, statement);
    repository.commit(`Merge ${branch}`, Object.fromEntries(conflicted.map((path) => [path, resolve(path)])));
  }

  const files = Object.entries(FUNCTIONS_OF).map(([path, names]) => [path, names.flatMap(body).join("\n")]);
  repository.commit("start", Object.fromEntries(files));
  for (let round = 0; round < steps / 6; round++) {
    repository.git("checkout", "-qb", `topic${round}`);
    for (let left = 1 + roll(3); left > 0; left--) edit();
    repository.git("checkout", "-q", "main");
    if (round === 2) {
      repository.git("mv", "net/sock.c", "net/the socket.c");
      repository.commit("rename the socket file");
    }
    for (let left = 1 + roll(3); left > 0; left--) edit();
    merge(`topic${round}`);
    repository.git("tag", `v${round}`);
  }
  return { ...repository, fileOf };
}
