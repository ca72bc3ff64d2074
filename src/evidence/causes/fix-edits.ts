import { CallerError } from "../../contract/errors.js";
import type { EditText } from "../../data/index/history/reader.js";
import { type DiffLine, type Hunk, parseDiff } from "../../parse/diff/parse-diff.js";
import { versionAtTip } from "../history/blame-lines.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { type FileVersion, versionBefore } from "../history/versions.js";
import type { Snapshot } from "../snapshot.js";

/** A fix's edits to existing files. Files that it adds are left out. */
export interface Fix {
  subject: string;
  /** `Name <address>`, or empty. */
  author: string;
  files: { before: FileVersion; edits: Pick<EditText, "oldStart" | "removed" | "added">[] }[];
  /** True if the fix changes more than `MOST_FILES` files, so that `files` is incomplete. */
  isCut: boolean;
}

export const MOST_FILES = 50;

export function fixOfCommit(history: RevisionHistory, commit: number): Fix {
  const { reader } = history;
  const changes = reader.graph.parents(commit).length === 1 ? reader.changesOf(commit, MOST_FILES) : [];
  const files = changes.flatMap((change) => {
    const before = versionBefore(history, change);
    return before ? { before, edits: reader.editsWithText(change) } : [];
  });
  const { subject, author } = reader.commit(commit);
  return { subject, author, files, isCut: changes.length > 0 && reader.changeCount(commit) > MOST_FILES };
}

export function fixOfDiff({ code, history }: Snapshot, diff: string): Fix {
  const changed = parseDiff(diff).filter(({ status }) => status !== "added");
  const files = changed.slice(0, MOST_FILES).map(({ oldPath, hunks }) => {
    const file = code.file(oldPath);
    if (!file) throw mismatch(`it has no file ${oldPath}`);
    const lines = code.lines(file).map((line) => line.trimEnd());
    return {
      before: versionAtTip(history, file),
      edits: hunks.flatMap((hunk) => editsOf(hunk, offsetOf(hunk, lines, oldPath))),
    };
  });
  return {
    subject: /^Subject: (?:\[.*?\] *)?(.*)/m.exec(diff)?.[1] ?? "",
    author: /^From: (.*)/m.exec(diff)?.[1] ?? "",
    files,
    isCut: changed.length > MOST_FILES,
  };
}

function mismatch(reason: string): CallerError {
  return new CallerError("bad-input", `The diff is not against this revision: ${reason}.`, "Name its base with --rev.");
}

/** The offset, in lines, between where the hunk applies and where its header says, as `patch` would find it. */
function offsetOf(hunk: Hunk, lines: string[], path: string): number {
  const old = hunk.lines.filter(({ kind }) => kind !== "added");
  const fits = (offset: number): boolean =>
    old.every(({ text, oldLine }) => lines[oldLine + offset - 1] === text.trimEnd());
  for (let distance = 0; distance <= Math.max(lines.length, hunk.oldStart); distance++) {
    const offset = [distance, -distance].find(fits);
    if (offset !== undefined) return offset;
  }
  throw mismatch(`${path} lacks the lines of the hunk at line ${hunk.oldStart}`);
}

function editsOf(hunk: Hunk, offset: number): Fix["files"][number]["edits"] {
  const edits: Fix["files"][number]["edits"] = [];
  let previous: DiffLine["kind"] = "context";
  for (const { kind, text, oldLine } of hunk.lines) {
    if (kind !== "context" && previous === "context")
      edits.push({ oldStart: oldLine + offset, removed: [], added: [] });
    if (kind !== "context") edits.at(-1)?.[kind].push(text);
    previous = kind;
  }
  return edits;
}
