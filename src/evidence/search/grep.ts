import { describeUnreadFiles } from "../../data/index/gaps.js";
import type { Handler } from "../context.js";
import { itemsNeeded, mapPage, pageOf } from "../paging.js";
import { pathFilter } from "./path-filter.js";
import { searchLines } from "./search-lines.js";

export const grep: Handler<"grep"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { code } = snapshot;
  const inPath = pathFilter(input.path)?.accepts;
  const { signal, oneThread } = context;
  const found = await searchLines(code, { ...input, inPath, most: itemsNeeded(input), signal, oneThread });
  const symbols = input.showFunction ? await import("../symbols/definitions.js") : undefined;
  const page = mapPage(pageOf(found, input), (line) => {
    const holder = symbols?.definitionsAt(snapshot, line.path, line.line)[0];
    const match = holder ? { ...line, within: holder.name } : line;
    const file = input.context > 0 && code.file(match.path);
    if (!file) return match;
    const before = code.lines(file, match.line - input.context, match.line - 1);
    return { ...match, before, after: code.lines(file, match.line + 1, match.line + input.context) };
  });
  return { ...page, ...snapshot.answer(describeUnreadFiles(snapshot.revision)) };
};
