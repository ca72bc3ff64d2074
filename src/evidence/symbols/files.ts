import { CallerError } from "../../contract/errors.js";
import type { SourceFile } from "../../data/index/code/reader.js";
import type { Handler } from "../context.js";
import { itemsNeeded, mapPage, pageOf } from "../paging.js";
import type { Snapshot } from "../snapshot.js";
import { cleanPath, definitionsAt, fileAt, linesOf, requireFile, summaryOf, withSource } from "./definitions.js";

/**
 * Parses `path`, `path:line`, `path:line:column` or `path:first-last`. A file with that literal name takes precedence.
 */
function readLocation(snapshot: Snapshot, text: string): { file: SourceFile; first?: number; last?: number } {
  const [, path, first, last = first] = /^(.+?):(\d+)(?:-(\d+)|:\d+)?:?$/.exec(text) ?? [];
  if (!path || fileAt(snapshot, cleanPath(text))) return { file: requireFile(snapshot, text) };
  return { file: requireFile(snapshot, path), first: Number(first), last: Number(last) };
}

function checkLine({ path, lineCount }: SourceFile, line: number): void {
  if (line >= 1 && line <= lineCount) return;
  const problem = `${path} has no line ${line} in this revision: it has ${lineCount}.`;
  throw new CallerError("bad-input", problem, "Check the line, and that `rev` is the revision that it came from.");
}

function describeGaps({ path, language, chunkCount, unparsed }: SourceFile): string[] {
  if (language === "missing" || language === "too-large") return [`${path} was not indexed: it is ${language}.`];
  if (chunkCount === 0) return [`${path} is empty or binary.`];
  if (language === "text") return [`${path} is in no language that is parsed.`];
  return unparsed > 0 ? [`${unparsed} of the constructs in ${path} could not be parsed, and may be missing.`] : [];
}

export const outline: Handler<"outline"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const file = requireFile(snapshot, input.path);
  const all = snapshot.code.definitionsIn(file);
  const listed = input.members ? all : all.filter(({ kind }) => kind !== "member" && kind !== "enumerator");
  const page = mapPage(pageOf(listed, input), (definition) => summaryOf({ ...definition, path: file.path }));
  return { ...page, ...snapshot.answer(describeGaps(file)) };
};

export const lines: Handler<"lines"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { file, first, last } = readLocation(snapshot, input.path);
  const [start, end] = [input.start ?? first ?? 1, input.end ?? last ?? file.lineCount];
  if (file.lineCount > 0) checkLine(file, start);
  if (file.lineCount > 0 && end < start) {
    throw new CallerError("bad-input", `Line ${end} comes before line ${start}.`, "Give the first line first.");
  }
  const texts = linesOf(snapshot, file.path, start, Math.min(end, start + itemsNeeded(input) - 1));
  const page = pageOf(
    texts.map((text, index) => ({ line: start + index, text })),
    input,
  );
  return { path: file.path, ...page, ...snapshot.answer(file.chunkCount === 0 ? describeGaps(file) : []) };
};

export const at: Handler<"at"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { file, first } = readLocation(snapshot, input.location);
  if (first === undefined) {
    throw new CallerError("bad-input", `${input.location} names no line.`, `Write it as ${file.path}:LINE.`);
  }
  checkLine(file, first);
  const results = definitionsAt(snapshot, file.path, first).map((found) => withSource(snapshot, found));
  return { results, ...snapshot.answer(results.length === 0 ? describeGaps(file) : []) };
};
