import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { TargetOptions } from "../../src/contract/operations/validation.js";
import type { Supervision } from "../../src/contract/progress.js";
import { runValidate } from "../../src/lab/operations.js";
import { createRepository, type Files, temporaryFolder } from "../support/repository.js";

export const TABLE = `#include <stdlib.h>

int total(int count)
{
	int *cells = calloc(count, sizeof(int));
	int sum = 0;

	for (int i = 0; i <= count; i++)
		sum += cells[i];
	free(cells);
	return sum;
}
`;
export const REPAIRED = TABLE.replace("<= count", "< count");
export const MAIN = "int total(int count);\n\nint main(void)\n{\n\treturn total(4);\n}\n";

export const BUILD = "cc -g -Wall -fsanitize=address -no-pie -o prog main.c table.c";
/** Symbolizing is most of a crashing run's time, and only comparing functions needs it. */
export const QUICK_RUN = "ASAN_OPTIONS=symbolize=0:detect_leaks=0 ./prog";

/** A small program that reads past an array, with a home of its own. */
export function createProject(files: Files = {}) {
  const repository = createRepository();
  const commit = repository.commit("Add a table", { "main.c": MAIN, "table.c": TABLE, ...files });
  const home = temporaryFolder();

  function diff(changes: Files) {
    repository.write(changes);
    repository.git("add", "-A");
    const patch = `${repository.git("diff", "--cached", "--binary")}\n`;
    repository.git("reset", "-q", "--hard");
    return patch;
  }

  type Options = TargetOptions & { report?: string; rev?: string; trusted?: boolean } & Supervision;
  function validate(change: Files | string, { trusted = true, signal, onProgress, ...options }: Options = {}) {
    const patch = typeof change === "string" ? change : diff(change);
    return runValidate(
      { patch, build: BUILD, run: QUICK_RUN, ...options },
      { home, cwd: repository.path, trusted, signal, onProgress },
    );
  }

  return { ...repository, head: commit, home, diff, validate };
}

/** A file that commands append to, to count how often they ran. */
export function createCounter() {
  const path = join(temporaryFolder(), "count");
  return { path, tick: `echo >> ${path}`, count: () => readFileSync(path, { encoding: "utf8", flag: "a+" }).length };
}
