import { CallerError } from "../../contract/errors.js";
import type { CommitSummary } from "../../contract/scope.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";
import { blameLines, versionAtTip } from "./blame-lines.js";
import { rangeHistory } from "./range-history.js";
import { describeUnknownName, findTargetLines } from "./target-lines.js";

const CUT_SHORT = "The trail ends at a commit whose diff was too large or lacked files, so older commits are missing.";

export const history: Handler<"history"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const past = snapshot.history;
  const target = findTargetLines(snapshot, input.name, input.file);
  if (!target) {
    const note = `${describeUnknownName(snapshot, input.name, input.file)} \`commits --in diff\` finds code that is gone.`;
    return { ...pageOf([], input), ...snapshot.answer([note]) };
  }
  const { changes, whole } = rangeHistory(past, versionAtTip(past, target.file), target.range);
  return {
    ...mapPage(pageOf(changes, input), ({ id, ...change }) => ({ ...past.reader.summary(id), ...change })),
    ...snapshot.answer([...target.notes, ...past.notes(), ...(whole ? [] : [CUT_SHORT])]),
  };
};

export const blame: Handler<"blame"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const past = snapshot.history;
  const target = findTargetLines(snapshot, input.location, input.file);
  if (!target) {
    throw new CallerError(
      "not-found",
      describeUnknownName(snapshot, input.location, input.file),
      "Give a name that `def` finds, or path:first-last.",
    );
  }
  const { file, range } = target;
  const lines = snapshot.code
    .lines(file, range.first, range.last)
    .map((text, at) => ({ line: range.first + at, text }));
  const page = pageOf(lines, input);
  const blamed = blameLines(
    past,
    versionAtTip(past, file),
    page.results.map(({ line }) => line),
    input,
  );
  const ids = [...new Set(blamed)].filter((id) => id !== undefined).sort(past.newerFirst);
  const commits = new Map<number | undefined, CommitSummary>(ids.map((id) => [id, past.reader.summary(id)]));
  return {
    ...page,
    path: file.path,
    results: page.results.map((line, at) => ({ ...line, sha: commits.get(blamed[at])?.sha ?? null })),
    commits: [...commits.values()],
    ...snapshot.answer([...target.notes, ...past.notes(), ...(blamed.includes(undefined) ? [CUT_SHORT] : [])]),
  };
};
