import { structuredPatch } from "diff";
import { CallerError } from "../../contract/errors.js";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import type { Handler } from "../context.js";
import type { Snapshot } from "../snapshot.js";
import { type Found, findMembers, type Wanted, withSource } from "./definitions.js";
import { findOrExpand } from "./made-definitions.js";

/** Past this many changed lines, the search for a minimal diff stops and the whole text counts as replaced. */
const MAX_EDITS = 2000;

async function candidates(snapshot: Snapshot, name: string, wanted: Wanted): Promise<readonly Found[]> {
  const symbols = await findOrExpand(snapshot, name, wanted);
  return symbols.length > 0 ? symbols : findMembers(snapshot, name, wanted);
}

export const compare: Handler<"compare"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const base = await context.snapshot({ repo: snapshot.index.location.name, rev: input.base });
  const newer = await candidates(snapshot, input.name, input);
  const [now] = newer;
  const older = await candidates(base, input.name, { arch: input.arch, os: input.os, file: now?.path ?? input.file });
  const sameFile = older.filter(({ path, kind }) => path === now?.path && kind === now.kind);
  // An old definition counts as moved here only if its file does not still define the name.
  const moved = older.find((old) => !newer.some(({ path }) => path === old.path && path !== now?.path));
  const then = sameFile.find(({ condition }) => condition === now?.condition) ?? sameFile[0] ?? moved;
  if (!now && !then) {
    const problem = `Nothing named ${input.name} is defined in either revision.`;
    throw new CallerError("not-found", problem, "Check the spelling, or look for it with `faultline grep`.");
  }

  const before = then ? withSource(base, then) : null;
  const after = now ? withSource(snapshot, now) : null;
  const bothChange = before?.source === after?.source ? "same" : "modified";
  const change = before && after ? bothChange : before ? "removed" : "added";
  const notes: string[] = [];
  if (before && after && before.path !== after.path) notes.push(`It was in ${before.path}, and is in ${after.path}.`);
  if (newer.length > 1) notes.push(`${newer.length} definitions have this name. Pass \`file\` to choose another.`);
  return {
    change,
    baseCommit: base.revision.sha,
    before,
    after,
    diff: diffOf(before, after),
    ...snapshot.answer(notes),
  };
};

function diffOf(before: DefinitionWithSource | null, after: DefinitionWithSource | null): string {
  const [oldLines, newLines] = [before?.source.split("\n") ?? [], after?.source.split("\n") ?? []];
  const textOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
  const patch = structuredPatch("", "", textOf(oldLines), textOf(newLines), "", "", {
    context: 3,
    maxEditLength: MAX_EDITS,
  });
  const replaced = [...oldLines.map((line) => `-${line}`), ...newLines.map((line) => `+${line}`)];
  const hunks = patch?.hunks ?? [
    { oldStart: 1, oldLines: oldLines.length, newStart: 1, newLines: newLines.length, lines: replaced },
  ];
  const range = (side: DefinitionWithSource | null, start: number, count: number): string =>
    `${side ? side.startLine + start - 1 : 0},${count}`;
  return hunks
    .flatMap((hunk) => [
      `@@ -${range(before, hunk.oldStart, hunk.oldLines)} +${range(after, hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ])
    .join("\n");
}
