import { setImmediate } from "node:timers/promises";
import { DETAILS_NOTE } from "../../contract/call-details.js";
import { CallerError } from "../../contract/errors.js";
import type { ReviewedDefinition } from "../../contract/operations/review.js";
import { describeUnreadFiles } from "../../data/index/gaps.js";
import type { Handler } from "../context.js";
import { pageOf } from "../paging.js";
import type { Snapshot } from "../snapshot.js";
import { detailsOf } from "../symbols/call-details.js";
import { callSites } from "../symbols/call-lists.js";
import { type Call, callablesSeenFrom, callersOf } from "../symbols/calls.js";
import { summaryOf } from "../symbols/definitions.js";
import { isFileLocal } from "../symbols/ranking.js";
import { changeOverRevision } from "./change.js";
import { type ChangedDefinition, changedDefinitions, signatureOf } from "./changed-definitions.js";
import { earlierFixes } from "./earlier-fixes.js";
import { changeOfRange } from "./range.js";
import { siblingsOf } from "./siblings.js";

/** Only this many call sites are read, which bounds the cost for a function with thousands of callers. */
const MOST_CALLS = 2000;
const NO_HISTORY = "The history is not indexed, so no earlier fix is listed. Run `faultline index` without `--only`.";
const CUT_HISTORY =
  "Earlier fixes may be missing: some lines lead to a commit that is not indexed, or whose diff was not read.";

export const review: Handler<"review"> = async (input, context) => {
  const { range, each } = input;
  if (range && (input.patch || ("worktree" in input && input.worktree))) {
    throw new CallerError("bad-input", "Both a range and uncommitted changes were given.", "Review one at a time.");
  }
  const change = await (range ? changeOfRange(range, input, context) : changeOverRevision(input, context));
  const { after, indexed } = change;
  const all = changedDefinitions(change);
  const inFiles = new Map<string, ChangedDefinition[]>();
  for (const one of all) if (one.after && !inFiles.get(one.after.path)?.push(one)) inFiles.set(one.after.path, [one]);
  const changeAt = (path: string, line: number, name: string): ChangedDefinition | undefined =>
    inFiles
      .get(path)
      ?.find(({ current }) => current.name === name && current.startLine <= line && line <= current.endLine);

  const notes = new Set([...change.notes, ...describeUnreadFiles(after.revision)]);
  for (const note of indexed.hasHistory ? indexed.history.notes() : [NO_HISTORY]) notes.add(note);
  const page = pageOf(all, input);
  const results: ReviewedDefinition[] = [];
  for (const definition of page.results) {
    await setImmediate(undefined, { signal: context.signal });
    const { before, current } = definition;
    // Callers that the change does not touch are listed first, since a reviewer has to check those.
    const isChanged = ({ path, line, caller }: Call): boolean => changeAt(path, line, caller) !== undefined;
    const calls = pageOf(callsOf(after, definition), { limit: MOST_CALLS }).results;
    const shown = calls.toSorted((one, other) => Number(isChanged(one)) - Number(isChanged(other))).slice(0, each);
    const sites = callSites(after, shown, "caller");
    const siblings = siblingsOf(after, definition, ({ path, startLine, name }) => changeAt(path, startLine, name));
    const { fixes, whole } = indexed.hasHistory ? earlierFixes(change, definition) : { fixes: [], whole: true };
    if (shown.length > 0) notes.add(DETAILS_NOTE);
    if (!whole) notes.add(CUT_HISTORY);
    results.push({
      ...summaryOf(current),
      change: definition.change,
      signatureChanged: before !== undefined && signatureOf(before) !== signatureOf(current),
      callers: sites.map((site, at) => ({
        ...site,
        details: detailsOf(after, shown[at] as Call),
        changed: isChanged(shown[at] as Call),
      })),
      moreCallers: calls.length > each,
      siblings: siblings.slice(0, each),
      moreSiblings: siblings.length > each,
      earlierFixes: fixes.slice(0, each),
      moreFixes: fixes.length > each,
    });
  }
  const covered = new Set(all.flatMap(({ before, current }) => [before?.path, current.path]));
  const otherFiles = change.paths.map(({ path }) => path).filter((path) => !covered.has(path));
  const { baseCommit, commit } = change;
  return { ...page, results, otherFiles, baseCommit, ...after.answer([...notes]), commit };
};

/** The calls to a changed function or macro. If it was removed, only the calls that are left without a definition. */
function* callsOf(snapshot: Snapshot, { change, current }: ChangedDefinition): Generator<Call> {
  if (current.kind !== "function" && current.kind !== "macro") return;
  const isRemoved = change === "removed";
  for (const call of callersOf(snapshot, current, { direct: isRemoved })) {
    const isLost = (): boolean =>
      (call.path === current.path || !isFileLocal(current)) &&
      callablesSeenFrom(snapshot, current.name, { file: call.path }).length === 0;
    if (!isRemoved || isLost()) yield call;
  }
}
