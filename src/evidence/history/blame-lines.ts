import type { SourceFile } from "../../data/index/code/reader.js";
import { blobKey } from "../../data/index/history/encoding.js";
import type { Change } from "../../data/index/history/reader.js";
import { BackwardWalk } from "./backward-walk.js";
import { Cleanups } from "./cleanups.js";
import type { RevisionHistory } from "./revision-history.js";
import { type FileVersion, lineBefore, versionBefore } from "./versions.js";

/** A line being traced: its index in the result, and its line number in the version being visited. */
interface Traced {
  slot: number;
  line: number;
}

export function versionAtTip(history: RevisionHistory, { path, oid }: SourceFile): FileVersion {
  return { commit: history.tip, path, blob: blobKey(oid) };
}

/** For each line, the commit that last changed it, found from the index alone; undefined if a diff is not indexed. */
export function blameLines(
  history: RevisionHistory,
  start: FileVersion,
  lines: readonly number[],
  { pastCleanups = false } = {},
): (number | undefined)[] {
  const blamed: (number | undefined)[] = lines.map(() => undefined);
  const walk = new BackwardWalk<Traced[]>(history, (one, other) => [...one, ...other]);
  walk.send(
    start,
    lines.map((line, slot) => ({ slot, line })),
  );

  /** Passes the lines that `oldLineOf` can map on to the file's version before `change`, and returns the rest. */
  function pass(change: Change, traced: Traced[], oldLineOf: (line: number) => number | undefined): Traced[] {
    const version = versionBefore(history, change);
    if (!version) return traced;
    const [passed, kept]: [Traced[], Traced[]] = [[], []];
    for (const entry of traced) {
      const line = oldLineOf(entry.line);
      if (line === undefined) kept.push(entry);
      else passed.push({ slot: entry.slot, line });
    }
    if (passed.length > 0) walk.send(version, passed);
    return kept;
  }

  for (const { changes, cargo } of walk) {
    const [first] = changes;
    let traced = cargo;
    for (const change of changes) traced = pass(change, traced, (line) => lineBefore(change.edits ?? [], line));

    if (pastCleanups && changes.length === 1 && traced.length > 0) {
      const cleanups = new Cleanups(history.reader, first);
      const origins = new Map(traced.map(({ line }) => [line, cleanups.originOf(line)]));
      const sources = new Map(
        [...origins.values()].flatMap((origin) => (origin ? [[origin.change.id, origin.change]] : [])),
      );
      for (const source of sources.values()) {
        traced = pass(source, traced, (line) =>
          origins.get(line)?.change.id === source.id ? origins.get(line)?.line : undefined,
        );
      }
    }
    for (const { slot } of traced) blamed[slot] = first.commit;
  }
  return blamed;
}
