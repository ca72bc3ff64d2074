import { readIntent } from "../../parse/commit/intent.js";
import { type Features, type Ranker, scoreOf } from "../ranker.js";
import type { Snapshot } from "../snapshot.js";
import type { MarkedFix } from "./marked-fixes.js";
import { type NamedCommit, namedCommits } from "./named-commits.js";
import { importanceOf, needFeatures } from "./need-features.js";
import { Presence } from "./presence.js";
import { Reasons } from "./reasons.js";
import type { UpstreamCommits } from "./upstream-commits.js";

const FIRST_BATCH = 128;

/** A commit that the revision lacks. Its reasons are worked out only if it is shown. */
export interface Row {
  id: number;
  /** The commits of the revision that it fixes or reverts. */
  fixes: number[];
  reasons(): string[];
}

const mended = (named: NamedCommit[]): number[] => [
  ...new Set(named.flatMap(({ kind, copy }) => (kind === "cites" ? [] : (copy?.id ?? [])))),
];

/**
 * Ranks upstream's commits, most needed first and those reverted upstream last. Some may still turn out to be applied:
 * `stillAbsent` compares their lines.
 */
export function rankedRows({ history }: Snapshot, upstream: UpstreamCommits, ranker: Ranker): Row[] {
  const reasons = new Reasons(history.reader, upstream.presence);
  const needOf = (features: Features): number => importanceOf(features) / (1 + Math.exp(-scoreOf(ranker, features)));
  return [...upstream.candidates]
    .map(([id, candidate]) => ({
      id,
      withdrawn: Number(candidate.withdrawnBy !== undefined),
      score: needOf(needFeatures(upstream, candidate)),
      fixes: mended(candidate.named),
      reasons: () => reasons.within(upstream, candidate),
    }))
    .sort((a, b) => a.withdrawn - b.withdrawn || b.score - a.score || history.newerFirst(a.id, b.id));
}

/** Yields the rows whose commits the revision lacks. It is lazy, since comparing lines is the most expensive check. */
export function* stillAbsent(rows: Row[], presence: Presence, isWanted?: (commit: number) => boolean): Generator<Row> {
  for (const row of rows) if ((isWanted?.(row.id) ?? true) && !presence.of(row.id)) yield row;
}

/** Unranked rows for `commits`, for which `presence` must have been constructed. */
export function plainRows({ history }: Snapshot, presence: Presence, commits: number[]): Row[] {
  const reasons = new Reasons(history.reader, presence);
  const namedBy = namedCommits(history, presence.copies, commits);
  return commits.map((id) => {
    const [header, named] = [presence.copies.header(id), namedBy.get(id) ?? []];
    const signs = readIntent(header.subject, header.message);
    return { id, fixes: mended(named), reasons: () => reasons.of({ header, signs, named }) };
  });
}

/** Yields the marked fixes that the revision lacks. They are checked in batches, since a page needs only a few. */
export function* absentFixes(snapshot: Snapshot, marked: Iterator<MarkedFix>): Generator<Row> {
  for (let size = FIRST_BATCH; ; size *= 4) {
    const batch = new Map<number, MarkedFix>();
    for (let next = marked.next(); !next.done; next = marked.next()) {
      if (batch.set(next.value.id, next.value).size === size) break;
    }
    if (batch.size === 0) return;
    const presence = new Presence(snapshot, [...batch.keys()]);
    for (const row of plainRows(snapshot, presence, [...batch.keys()])) {
      const { fixes, doubtful } = batch.get(row.id) as MarkedFix;
      const held = [...fixes, ...doubtful.flatMap((id) => presence.copies.inEffect(id)?.id ?? [])];
      if (held.length > 0 && !presence.of(row.id)) yield { ...row, fixes: held };
    }
  }
}
