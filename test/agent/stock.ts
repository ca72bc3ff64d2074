import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { connectInProcess } from "../../src/api/in-process.js";
import { performOnCase } from "../../src/case/operations.js";
import { caseOperations } from "../../src/contract/cases.js";
import { programTarget } from "../../src/contract/validation.js";
import { openValidator } from "../../src/lab/open-validator.js";
import { createHome } from "../support/evidence.js";
import { call, startModelServer } from "../support/model-server.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

/** A program that reads commands from a file. `resize` keeps the old size, so `put` later runs past the array. */
export const STOCK = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *bins, size;

static int resize(int count)
{
	int *fresh = calloc(count, sizeof(int));

	if (!fresh)
		return -1;
	free(bins);
	bins = fresh;
	if (count > size)
		size = count;
	return 0;
}

static int put(int bin)
{
	if (bin >= size)
		return -1;
	return ++bins[bin];
}

int main(int count, char **words)
{
	FILE *input = fopen(words[1], "r");
	char line[256];

	while (fgets(line, sizeof(line), input)) {
		if (!strncmp(line, "resize ", 7))
			resize(atoi(line + 7));
		else if (!strncmp(line, "put ", 4))
			printf("put: %d\\n", put(atoi(line + 4)));
		else if (!strncmp(line, "say ", 4))
			fputs(line + 4, stderr);
	}
	return fclose(input);
}
`;
export const FAULT = "\tif (count > size)\n\t\tsize = count;\n";
export const MENDED = STOCK.replace(FAULT, "\tsize = count;\n");
export const CRASHING = "resize 8\nresize 2\nput 2\n";
export const OPTIONS = {
  build: "cc -g -fsanitize=address -no-pie -o stock stock.c",
  run: './stock "$FAULTLINE_REPRO"',
  unsandboxed: true,
};

const replacing = (old: string, text: string) => ({ action: "replace", path: "stock.c", old, text });
export const EDITS = {
  right: replacing(FAULT, "\tsize = count;\n"),
  padding: replacing("calloc(count, sizeof(int))", "calloc(count + 1, sizeof(int))"),
  neverShrinking: replacing("calloc(count, sizeof(int))", "calloc(count > size ? count : size, sizeof(int))"),
};
export const edit = (name: keyof typeof EDITS) => call("edit", EDITS[name]);

export function fileOf(text: string) {
  const path = join(temporaryFolder(), "input");
  writeFileSync(path, text);
  return path;
}

export async function openStock(files = {}) {
  const repository = createRepository("stock");
  repository.commit("Keep stock", { "stock.c": STOCK, ".gitignore": "stock\n", ...files });
  const env = { ...process.env, FAULTLINE_REPRO: fileOf(CRASHING) };
  const report = spawnSync("sh", ["-c", `${OPTIONS.build} && ${OPTIONS.run}`], {
    cwd: repository.path,
    encoding: "utf8",
    env,
  }).stderr;
  const home = createHome();
  await home.index(repository.path);
  const client = connectInProcess(home.evidence);
  const context = { home: home.home, cwd: repository.path, client, trusted: false };
  const validator = await openValidator(home.home, OPTIONS);

  async function openCase(options = {}) {
    const onCase = (name, input) => performOnCase(name, caseOperations[name].input.parse(input), context);
    const { case: id } = await onCase("case-open", { report, ...OPTIONS, ...options });
    return (name, input = {}) => onCase(`case-${name}`, { case: id, unsandboxed: true, ...input });
  }

  /** Runs one of the agent's operations with a scripted model, or with none. */
  async function withModel(work, operation, script, options = {}, input = undefined) {
    const server = await startModelServer(script ?? []);
    const target = programTarget.parse({ kind: "program", ...OPTIONS, input: input && btoa(input) });
    const given = { report, model: script ? "scripted" : undefined, unsandboxed: true, fresh: true, ...options };
    const parts = { client, validator, home: home.home, repository: repository.path, target, models: modelsAt(server) };
    return { ...(await work(operation.input.parse(given), parts)), seen: server.seen };
  }
  return { repository, report, home, context, client, validator, openCase, withModel };
}
