import type { Change } from "../../data/index/history/reader.js";
import { CommitLinks } from "../../evidence/causes/commit-links.js";
import type { RevisionHistory } from "../../evidence/history/revision-history.js";
import type { Snapshot } from "../../evidence/snapshot.js";
import { quotedFrames, quotedReport } from "../../parse/report/quoted-frames.js";
import { holds, Outlines } from "../outlines.js";
import type { Truth } from "./measures.js";

/** A commit that quotes a crash and fixes it. */
export interface MinedCase {
  fix: string;
  subject: string;
  /** Its parent. */
  base: string;
  report: string;
  changes: Change[];
  /** The commits that it says it fixes or reverts. */
  culprits: string[];
}

export interface Criteria {
  accepts: (message: string) => boolean;
  mostCFiles: number;
}

const CRASH_FIXES: Criteria = { accepts: (message) => quotedFrames(message).length >= 3, mostCFiles: 3 };
const MOST_FILES = 10;

/** The cases in a revision's history, newest first. */
export function* mineCases(history: RevisionHistory, { accepts, mostCFiles } = CRASH_FIXES): Generator<MinedCase> {
  const { reader, ancestors } = history;
  const links = new CommitLinks(reader, ancestors);
  const seen = new Set<string>();
  for (const id of history.newestFirst(ancestors.toArray())) {
    const [parent, otherParent] = reader.graph.parents(id);
    if (parent === undefined || otherParent !== undefined || reader.changeCount(id) > MOST_FILES) continue;
    const message = reader.message(id);
    if (!accepts(message)) continue;
    const changes = reader.changesOf(id).filter(({ oldPath, oldBlob }) => oldBlob !== 0 && /\.[ch]$/.test(oldPath));
    const { sha, subject } = reader.commit(id);
    // A fix that came in through two branches is one case.
    if (changes.length === 0 || changes.length > mostCFiles || seen.has(subject)) continue;
    seen.add(subject);
    const causes = links.from(id).filter(({ kind }) => kind === "fixes" || kind === "reverts");
    const culprits = causes.map((cause) => reader.commit(cause.id).sha);
    yield { fix: sha, subject, base: reader.commit(parent).sha, report: quotedReport(message), changes, culprits };
  }
}

/** The files and functions that the fix changed, as they were at its parent. */
export function truthOf(base: Snapshot, { changes, culprits }: MinedCase): Truth {
  const outlines = new Outlines(base.code);
  const functions = changes.flatMap(({ oldPath, edits = [] }) =>
    outlines
      .routinesIn(oldPath)
      .filter((routine) =>
        edits.some(({ oldStart, oldCount }) =>
          oldCount === 0
            ? holds(routine, oldStart - 1) && holds(routine, oldStart)
            : oldStart <= routine.endLine && oldStart + oldCount > routine.startLine,
        ),
      ),
  );
  return { files: changes.map(({ oldPath }) => oldPath), functions: functions.map(({ name }) => name), culprits };
}
