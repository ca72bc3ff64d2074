import { describeUnreadFiles } from "../../data/index/gaps.js";
import type { Handler } from "../context.js";
import { itemsNeeded, mapPage, pageOf } from "../paging.js";
import { cleanPath, fileAt, findMembers, withSource } from "./definitions.js";
import { findOrExpand } from "./made-definitions.js";
import { didYouMean, nearMisses } from "./near-misses.js";
import { describeOtherPlatform } from "./platforms.js";

export const def: Handler<"def"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const symbols = await findOrExpand(snapshot, input.name, input);
  const members = symbols.length < itemsNeeded(input) ? findMembers(snapshot, input.name, input) : [];
  const page = mapPage(pageOf([...symbols, ...members], input), (found) => withSource(snapshot, found));

  const notes = describeUnreadFiles(snapshot.revision);
  if (input.file && !fileAt(snapshot, cleanPath(input.file))) {
    notes.push(`There is no file ${input.file} in this revision, so it swayed the order only by its folder.`);
  }
  if (symbols[0] && !input.file) notes.push(...describeOtherPlatform(symbols[0].path, input));
  const isUnknown = symbols.length + members.length === 0;
  // Finding near misses takes about a thousand lookups, so let the server hand the query to a slower lane first (see
  // `api/lanes.ts`).
  if (isUnknown) context.signal?.throwIfAborted();
  const suggestions = isUnknown ? nearMisses(snapshot, input.name) : [];
  notes.push(...didYouMean(suggestions));
  if (symbols.length > 1) notes.push(`${symbols.length} definitions have this name; the likeliest is first.`);
  return { ...page, suggestions, ...snapshot.answer(notes) };
};
