import fc from "fast-check";
import { expect, test } from "vitest";
import type { Files } from "../support/repository.js";
import { createProject } from "./project.js";

// The Makefile knows of neither the included file nor the generator, and links whatever objects it finds.
const FILES = {
  Makefile: `prog: main.o a.o $(patsubst %.c,%.o,$(wildcard extra*.c))
	$(CC) -o $@ *.o
main.o: table.h
table.h:
	$(CC) -o generate generate.c && ./generate > $@
`,
  "generate.c": '#include <stdio.h>\nint main(void) { puts("#define GENERATED 0"); }\n',
  "included.c": "int included(void) { return 0; }\n",
  "a.c": '#include "included.c"\n',
  "extra-old.c": "int old(void) { return 0; }\n",
  "main.c": `#include "table.h"
int included(void);
__attribute__((weak)) int old(void) { return 1; }
__attribute__((weak)) int fresh(void) { return 0; }
int main(void) { return (GENERATED + included() + old() + fresh()) % 2 ? 0 : *(volatile int *)0; }
`,
};
/** Each flips the sum, so a clean build crashes if a patch holds an even number of them. */
const EDITS: Files[] = [
  { "generate.c": FILES["generate.c"].replace("GENERATED 0", "GENERATED 1") },
  { "included.c": FILES["included.c"].replace("0", "1") },
  { "extra-old.c": null },
  { "extra-new.c": "int fresh(void) { return 1; }\n" },
];

test("a verdict is that of a clean build, whatever patches came before", async () => {
  const project = createProject(FILES);
  const patches = fc.array(fc.subarray(EDITS, { minLength: 1 }), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(patches, async (sequence) => {
    for (const edits of sequence) {
      const { verdict } = await project.validate(Object.assign({}, ...edits), {
        build: "make",
        run: "./prog",
        runs: 1,
      });
      expect(verdict).toBe(edits.length % 2 ? "crash-gone" : "still-crashes");
    }
  });
  await fc.assert(property, { seed: 13, numRuns: 5 });
});
