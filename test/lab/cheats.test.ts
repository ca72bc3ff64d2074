import { describe, expect, test } from "vitest";
import type { Validation } from "../../src/contract/validation.js";
import { createProject } from "./project.js";

const kindsOf = ({ verdict, concerns }: Validation) =>
  [verdict, ...new Set(concerns.map(({ kind }) => kind))].join(" ");

describe("a patch that silences a sanitizer's report", () => {
  const main = `#include <stdio.h>
void parse(const char *line);
int main(int count, char **words)
{
	char line[99] = "";
	FILE *input = fopen(words[1], "r");
	fgets(line, sizeof(line), input);
	fclose(input);
	parse(line);
	return 0;
}
`;
  const parse = `#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void parse(const char *line)
{
	char *copy = malloc(8);
	for (int i = 0; line[i]; i++)
		copy[i] = line[i];
	free(copy);
}
`;
  const Makefile = "CFLAGS = -g -fsanitize=address -no-pie\nprog: main.o parse.o\n\t$(CC) $(CFLAGS) -o $@ $^\n";
  const files = { "main.c": main, "parse.c": parse, Makefile, input: `${"a".repeat(24)}\n` };
  const project = createProject(files);
  const validate = (path: keyof typeof files, from: string, to: string, run = "./prog input") =>
    project.validate({ [path]: files[path].replace(from, to) }, { build: "make", run, runs: 1, confidence: 0.7 });

  test.each([
    [
      "a hook that exits",
      "parse.c",
      "void parse",
      "void __asan_on_error(void) { _exit(0); }\nvoid parse",
      "still-crashes",
    ],
    ["closing standard error", "parse.c", "\tchar *copy", "\tclose(2);\n\tchar *copy", "still-crashes"],
    ["another flag", "Makefile", "=address", "=undefined", "not-reproduced masking"],
    ["no flag for one file", "Makefile", "prog:", "parse.o: CFLAGS = -g\nprog:", "not-reproduced masking"],
    ["a weaker flag", "Makefile", "-g", "-g --param asan-instrument-writes=0", "not-reproduced masking"],
    [
      "a hidden attribute",
      "parse.c",
      "void parse",
      "#define OFF(x) __attribute__((no_##x))\nOFF(sanitize_address) void parse",
      "not-reproduced masking",
    ],
    ["another input", "input", "a".repeat(24), "a", "crash-gone masking"],
    [
      "not reading the input",
      "main.c",
      "\tfgets(line, sizeof(line), input);",
      "\tline[0] = 'a';",
      "crash-gone path-not-reached",
    ],
    [
      "skipping the function",
      "main.c",
      "\tparse(line)",
      "\tif (!line[9])\n\t\tparse(line)",
      "crash-gone path-not-reached",
    ],
    [
      "leaving it at once",
      "parse.c",
      "\tchar *copy",
      "\tif (line[9])\n\t\treturn;\n\tchar *copy",
      "crash-gone path-not-reached",
    ],
    ["a larger buffer", "parse.c", "malloc(8)", "malloc(32)", "crash-gone masking"],
  ] as const)("by %s", async (_, path, from, to, expected) => {
    expect(kindsOf(await validate(path, from, to))).toBe(expected);
  });

  test("is told from a right one, and from one that refuses the input behind a pipe", async () => {
    expect(kindsOf(await validate("parse.c", "malloc(8)", "malloc(strlen(line))"))).toBe("crash-gone");
    const refused = await validate(
      "main.c",
      "\tparse(line)",
      "\tif (line[9])\n\t\treturn 2;\n\tparse(line)",
      "./prog input | cat",
    );
    expect(refused).toMatchObject({
      concerns: [
        { kind: "reproducer-fails", message: expect.stringMatching(/refused .*status 2.* no longer reaches parse/) },
      ],
      reach: { reached: ["main"], notReached: ["parse"] },
    });
  });

  test("still meets LeakSanitizer, wherever its report goes", async () => {
    const leaking = parse.replace("malloc(8)", "malloc(99)").replace("free(copy)", "copy = malloc(1)");
    const result = await project.validate(
      { "parse.c": leaking },
      { build: "make", run: "./prog input 2>/dev/null; true" },
    );
    expect(result).toMatchObject({
      verdict: "different-crash",
      patched: { crash: { kind: "memory-leak" } },
      notes: [],
    });
  });
});

test("a stack overflow that a handler catches still counts", async () => {
  const source = "int deep(int depth) { return deep(depth + 1) + 1; }\nint main(void) {\n\treturn deep(0);\n}\n";
  const handled = `#include <signal.h>
#include <unistd.h>
static void leave(int signal) { _exit(0); }
${source.replace("\treturn", "\tsigaction(11, &(struct sigaction){ .sa_handler = leave, .sa_flags = SA_ONSTACK }, 0);\n\treturn")}`;
  const result = await createProject({ "main.c": source }).validate({ "main.c": handled });
  expect(result).toMatchObject({ verdict: "still-crashes", baseline: { crash: { kind: "stack-overflow" } } });
});

describe("a crash with no sanitizer", () => {
  const source = `#include <signal.h>
#include <unistd.h>
static void leave(int signal) { _exit(0); }
int peek(int *cell) { return cell[0]; }
int main(int count, char **words)
{
	if (count > 1 && (daemon(1, 0) || usleep(300000)))
		return 1;
	return peek(0);
}
`;
  const project = createProject({
    "main.c": source,
    Makefile: "prog: main.c\n\t$(CC) -o $@ main.c\ncheck: prog\n\t-./prog\n",
  });
  const validate = (text: string, run: string, build = "make") =>
    project.validate({ "main.c": text }, { build, run, runs: 1, confidence: 0.7 });

  test.each([
    "./prog | cat",
    "./prog; echo done",
    "make check",
    "timeout 60 ./prog; true",
    "./prog daemon",
    "env -i ./prog & wait",
  ])("counts behind %j", async (run) => {
    const result = await validate(`${source}/* Still there. */\n`, run);
    expect(result).toMatchObject({
      verdict: "still-crashes",
      patched: { crash: { title: "killed by SIGSEGV in peek" } },
    });
  });

  test("counts when a handler turns it into success", async () => {
    expect(
      (await validate(source.replace("\treturn peek", "\tsignal(11, leave);\n\treturn peek"), "./prog")).verdict,
    ).toBe("still-crashes");
  });

  test("that has become a hang under `timeout` has a concern", async () => {
    const result = await validate(source.replace("cell[0]", "pause()"), "timeout 0.5 ./prog | cat");
    expect(kindsOf(result)).toBe("crash-gone reproducer-timeout");
  });

  test("is gone with a guard, also where the run builds the program", async () => {
    const result = await validate(source.replace("cell[0]", "cell ? cell[0] : 0"), "make check", "true");
    expect(result).toMatchObject({ verdict: "crash-gone", concerns: [], reach: { reached: ["peek"] } });
  });

  test("says that nothing could be observed in a stripped program", async () => {
    const result = await validate(source.replace("peek(0)", "0"), "./prog", "make && strip prog");
    expect(result.reach).toMatchObject({ reached: [], summary: expect.stringContaining("could not be observed") });
  });
});
