import type { Match } from "../../contract/operations/search.js";
import type { RevisionCode } from "../../data/index/code/reader.js";
import { describeUnreadFiles } from "../../data/index/gaps.js";
import type { Handler } from "../context.js";
import { itemsNeeded, pageOf } from "../paging.js";
import { pathFilter } from "./path-filter.js";
import { searchLines } from "./search-lines.js";

/** Matches whose context lies at most this many lines apart are read together. */
const LARGEST_GAP = 100;
const MATCHES_PER_EMIT = 2000;

export const grep: Handler<"grep"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { code } = snapshot;
  const inPath = pathFilter(input.path)?.accepts;
  const { signal, oneThread } = context;
  const symbols = input.showFunction ? await import("../symbols/definitions.js") : undefined;
  function complete(lines: Match[]): Match[] {
    const named = lines.map((line) => {
      const holder = symbols?.definitionsAt(snapshot, line.path, line.line)[0];
      return holder ? { ...line, within: holder.name } : line;
    });
    return input.context > 0
      ? runsOf(named, input.context).flatMap((run) => withContext(code, run, input.context))
      : named;
  }

  const emit = input.limit === 0 && input.cursor === undefined ? context.emit : undefined;
  const found: Match[][] = [];
  for await (const lines of searchLines(code, { ...input, inPath, most: itemsNeeded(input), signal, oneThread })) {
    if (!emit) found.push(lines);
    for (let at = 0; emit && at < lines.length; at += MATCHES_PER_EMIT) {
      await emit(complete(lines.slice(at, at + MATCHES_PER_EMIT)));
    }
  }
  const page = pageOf(found.flat(), input);
  return { ...page, results: complete(page.results), ...snapshot.answer(describeUnreadFiles(snapshot.revision)) };
};

function runsOf(matches: Match[], width: number): Match[][] {
  const runs: Match[][] = [];
  for (const [at, match] of matches.entries()) {
    const previous = matches[at - 1];
    if (previous?.path === match.path && match.line - previous.line <= 2 * width + LARGEST_GAP)
      runs.at(-1)?.push(match);
    else runs.push([match]);
  }
  return runs;
}

function withContext(code: RevisionCode, run: Match[], width: number): Match[] {
  const [first, last] = [run[0], run.at(-1)];
  const file = first && code.file(first.path);
  if (!file || !last) return run;
  const start = Math.max(1, first.line - width);
  // The lines are cloned because a slice of a string would keep the whole chunk in memory.
  const lines = structuredClone(code.lines(file, start, last.line + width));
  return run.map((match) => {
    const at = match.line - start;
    return { ...match, before: lines.slice(Math.max(0, at - width), at), after: lines.slice(at + 1, at + 1 + width) };
  });
}
