import { existsSync } from "node:fs";
import { CallerError } from "../../contract/errors.js";
import { readTreeFile } from "../../data/git/tree-files.js";
import { bufferOf, isBinary, textOf } from "../../parse/diff/bytes.js";
import type { Handler } from "../context.js";
import { itemsNeeded, pageOf } from "../paging.js";

export const showFile: Handler<"show-file"> = async (input, context) => {
  const { path, start } = input;
  const snapshot = await context.snapshot(input);
  const { sha } = snapshot.history.reader.commit(await snapshot.findCommit(input.sha, input.all));
  const { name: repo, repositoryPath } = snapshot.index.location;
  if (!existsSync(repositoryPath)) {
    const problem = `The repository of ${repo} is gone, and its index holds only the changed lines of a commit.`;
    throw new CallerError("not-a-repository", problem, "Index it again from where it is now.");
  }
  const file = await readTreeFile(repositoryPath, sha, path);
  if (!file) {
    const problem = `There is no file ${path} at ${sha.slice(0, 12)}.`;
    throw new CallerError("not-found", problem, "Give its path from the repository's root.");
  }
  const isText = file.bytes !== "" && !isBinary(bufferOf(file.bytes));
  const texts = isText ? textOf(file.bytes.replace(/\r?\n$/, "")).split(/\r?\n/) : [];
  if (isText && start > texts.length) {
    const problem = `${path} has no line ${start} at ${sha.slice(0, 12)}: it has ${texts.length}.`;
    throw new CallerError("bad-input", problem, "Start at an earlier line.");
  }
  const wanted = texts.slice(start - 1, start - 1 + itemsNeeded(input));
  const numbered = wanted.map((text, index) => ({ line: start + index, text }));
  const notes = isText ? [] : [`${path} is empty or binary.`];
  return { sha, path, lineCount: texts.length, ...pageOf(numbered, input), ...snapshot.answer(notes) };
};
