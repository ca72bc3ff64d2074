import type { Change } from "../../../data/index/history/reader.js";
import { quotedFrames, quotedReport } from "../../../parse/report/quoted-frames.js";
import { CommitLinks } from "../../causes/commit-links.js";
import type { RevisionHistory } from "../../history/revision-history.js";

/** A commit that quotes a crash and mends it. */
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

const LEAST_FRAMES = 3;
const MOST_C_FILES = 3;
const MOST_FILES = 10;

/** The cases in a revision's history, newest first. */
export function* mineCases(history: RevisionHistory): Generator<MinedCase> {
  const { reader, ancestors } = history;
  const links = new CommitLinks(reader, ancestors);
  const seen = new Set<string>();
  for (const id of history.newestFirst(ancestors.toArray())) {
    const [parent, otherParent] = reader.graph.parents(id);
    if (parent === undefined || otherParent !== undefined || reader.changeCount(id) > MOST_FILES) continue;
    const message = reader.message(id);
    if (quotedFrames(message).length < LEAST_FRAMES) continue;
    const changes = reader.changesOf(id).filter(({ oldPath, oldBlob }) => oldBlob !== 0 && /\.[ch]$/.test(oldPath));
    const { sha, subject } = reader.commit(id);
    // A fix that came in through two branches is one case.
    if (changes.length === 0 || changes.length > MOST_C_FILES || seen.has(subject)) continue;
    seen.add(subject);
    const causes = links.from(id).filter(({ kind }) => kind === "fixes" || kind === "reverts");
    const culprits = causes.map((cause) => reader.commit(cause.id).sha);
    yield { fix: sha, subject, base: reader.commit(parent).sha, report: quotedReport(message), changes, culprits };
  }
}
