import { stripVTControlCharacters } from "node:util";
import { applyPatch, parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { CallerError } from "../../contract/errors.js";

export interface DiffLine {
  kind: "context" | "added" | "removed";
  text: string;
  /** Its number in the old file; for an added line, that of the line it precedes. */
  oldLine: number;
  /** Its number in the new file; for a removed line, that of the line that now follows. */
  newLine: number;
}

export interface Hunk {
  oldStart: number;
  newStart: number;
  lines: DiffLine[];
}

export interface FileDiff {
  /** From the top of the tree. For a deleted file, its old path. */
  path: string;
  /** Differs from `path` for a rename or a copy. */
  oldPath: string;
  status: "added" | "deleted" | "modified" | "renamed";
  hunks: Hunk[];
}

/** Undoes what saving a file does to a patch: a byte-order mark, git's colours, CRLF on every line, a lost final newline. */
export function normalisePatch(text: string): string {
  const coloured = text.includes("\x1b[1mdiff --git ") && !/^diff --git /m.test(text);
  const bare = (coloured ? stripVTControlCharacters(text) : text).replace(/^\uFEFF/, "");
  // Git ends header lines with LF even where the patched file has CRLF, so a CR there was added later.
  const converted = /^(\+\+\+|diff --git) .*\r\n/m.test(bare) ? bare.replace(/\r(\n|$)/g, "\n") : bare;
  return converted.endsWith("\n") ? converted : `${converted}\n`;
}

/** The files and hunks of a unified diff, alone or inside a plain-text mail. It refuses text that holds none. */
export function parseDiff(text: string): FileDiff[] {
  return patchesIn(text).map(readFile);
}

export interface FilePatch extends FileDiff {
  /** The new text from that of `oldPath`: null for a deleted file, and undefined if the hunks do not fit. */
  apply(before: string): string | null | undefined;
}

/** As `parseDiff`, for a caller that has the files. An empty diff changes none. */
export function filePatches(text: string): FilePatch[] {
  return (text ? patchesIn(text) : []).map((patch) => {
    const file = readFile(patch);
    function apply(before: string): string | null | undefined {
      const after = applyPatch(before, patch, { autoConvertLineEndings: false });
      return after === false ? undefined : file.status === "deleted" ? null : after;
    }
    return { ...file, apply };
  });
}

function patchesIn(text: string): StructuredPatch[] {
  const patch = normalisePatch(text);
  // A commit message may hold lines that look like parts of a diff.
  const start = patch.search(/^(diff --git |--- .*\n\+\+\+ )/m);
  if (start < 0) throw unreadable("it holds no unified diff");
  let files: StructuredPatch[];
  try {
    files = parsePatch(patch.slice(start));
  } catch (error) {
    throw unreadable((error as Error).message.slice(0, 200));
  }
  return files.filter((file) => file.oldFileName && file.newFileName);
}

function unreadable(reason: string): CallerError {
  return new CallerError(
    "bad-input",
    `The patch cannot be read: ${reason}.`,
    "Give the output of `git diff` or `git format-patch`.",
  );
}

function readFile(file: StructuredPatch): FileDiff {
  const { oldFileName = "", newFileName = "" } = file;
  const added = file.isCreate || oldFileName === "/dev/null";
  const deleted = file.isDelete || newFileName === "/dev/null";
  const path = withoutPrefix(deleted ? oldFileName : newFileName);
  const oldPath = file.isRename || file.isCopy ? withoutPrefix(oldFileName) : path;
  const changed = file.isRename ? "renamed" : "modified";
  const status = added || file.isCopy ? "added" : deleted ? "deleted" : changed;
  return { path, oldPath, status, hunks: file.hunks.map(readHunk) };
}

const withoutPrefix = (name: string): string => name.replace(/^[ab]\//, "");

function readHunk({ oldStart, newStart, lines: texts }: StructuredPatchHunk): Hunk {
  const lines: DiffLine[] = [];
  let oldLine = oldStart;
  let newLine = newStart;
  for (const text of texts) {
    if (text.startsWith("\\")) continue;
    const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "context";
    lines.push({ kind, text: text.slice(1), oldLine, newLine });
    if (kind !== "added") oldLine++;
    if (kind !== "removed") newLine++;
  }
  return { oldStart, newStart, lines };
}
