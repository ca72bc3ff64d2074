import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import type { QueryInput } from "../../contract/queries.js";
import { Bitmap } from "../../data/index/bitmap.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { type PathFilter, pathFilter } from "../search/path-filter.js";
import type { Snapshot } from "../snapshot.js";
import { versionAtTip } from "./blame-lines.js";
import { rangeHistory } from "./range-history.js";

export interface CommitFilter {
  /** Applies the filters that need no database lookup. */
  accepts(commit: number): boolean;
  acceptsAuthor(commit: number): boolean;
  /** The ids of the changes to the paths asked for; undefined if there is no path filter. */
  changes: Bitmap | undefined;
  notes: string[];
}

export async function commitFilter(snapshot: Snapshot, input: QueryInput<"commits">): Promise<CommitFilter> {
  const { reader } = snapshot.history;
  const { dates } = reader.graph;
  const [since, until] = [
    secondsOf(input.since, "00:00:00") ?? 0,
    secondsOf(input.until, "23:59:59") ?? Number.POSITIVE_INFINITY,
  ];
  const paths = pathFilter(input.path);
  const changes = paths && changesTo(reader, paths);
  const symbol = input.symbol === undefined ? undefined : await commitsChanging(snapshot, input.symbol);
  const { within, excluded } = await rangeOf(snapshot, input);
  const touching = changes && Bitmap.of(changes.toArray().map((change) => reader.graph.commitOfChange(change)));
  const required = [within, touching, symbol?.commits].filter((set) => set !== undefined);
  const author = input.author?.toLowerCase();
  return {
    accepts: (id) =>
      required.every((set) => set.has(id)) &&
      !excluded?.has(id) &&
      (dates[id] ?? 0) >= since &&
      (dates[id] ?? 0) <= until,
    acceptsAuthor: (id) => author === undefined || reader.commit(id).author.toLowerCase().includes(author),
    changes,
    notes: symbol?.notes ?? [],
  };
}

/**
 * Parses a date into Unix time. A date without a time gets `timeOfDay`, so that the whole day is covered. Without a
 * time zone it is UTC, like the dates in answers, whatever the server's zone.
 */
function secondsOf(date: string | undefined, timeOfDay: string): number | undefined {
  if (date === undefined) return undefined;
  const [day, time] = [date.slice(0, 10), date.slice(11) || timeOfDay];
  const milliseconds = Date.parse(/^[\d:.]+$/.test(time) ? `${day}T${time}Z` : date);
  // Date.parse turns 30 February into a day in March, so the day is validated separately.
  if (!Number.isNaN(milliseconds) && z.iso.date().safeParse(day).success) return milliseconds / 1000;
  throw new CallerError("bad-input", `"${date}" is not a date.`, "Write it as 2024-01-31 or 2024-01-31T12:00:00Z.");
}

function changesTo(reader: HistoryReader, { prefixes, accepts }: PathFilter): Bitmap {
  const paths = prefixes.flatMap((prefix) => reader.pathsUnder(prefix)).filter(accepts);
  const renamedAway = reader.renames().flatMap(({ id, oldPath }) => (accepts(oldPath) ? id : []));
  return Bitmap.of([...reader.changeIdsTo(paths), ...renamedAway]);
}

async function commitsChanging(snapshot: Snapshot, symbol: string): Promise<{ commits: Bitmap; notes: string[] }> {
  const { describeUnknownName, findTargetLines } = await import("./target-lines.js");
  const target = findTargetLines(snapshot, symbol, undefined);
  if (!target) return { commits: new Bitmap(), notes: [describeUnknownName(snapshot, symbol, undefined)] };
  const { changes } = rangeHistory(snapshot.history, versionAtTip(snapshot.history, target.file), target.range);
  return { commits: Bitmap.of(changes.map(({ id }) => id)), notes: target.notes };
}

async function rangeOf(
  snapshot: Snapshot,
  { range, all }: QueryInput<"commits">,
): Promise<{ within: Bitmap; excluded?: Bitmap }> {
  const { history } = snapshot;
  if (range === undefined) return { within: history.visible(all) };
  const [, from, to] = /^(.*?[^.])\.\.([^.].*)?$/s.exec(range) ?? [];
  if (!from)
    throw new CallerError("bad-input", `"${range}" is not a range.`, "Write FROM..TO or FROM.., as in v6.1..v6.2.");
  const { graph } = history.reader;
  return {
    within: to ? graph.ancestors(await snapshot.findCommit(to, all)) : history.ancestors,
    excluded: graph.ancestors(await snapshot.findCommit(from, true)),
  };
}
