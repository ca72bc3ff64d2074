import type { FileChange, LineEdit } from "../../contract/history-facts.js";
import { readRawLine, unquotePath } from "./raw-line.js";

const LINE_FEED = 0x0a;
const [PLUS, MINUS, COLON, AT, BACKSLASH] = Buffer.from("+-:@\\");

/**
 * Parses one commit of `git diff-tree --raw -p -U0`. It sees every byte of every diff, so for speed it works in place:
 * `output` is overwritten, and each change's `text` is a view of it.
 */
export function parseCommitPatch(output: Buffer): FileChange[] {
  const changes: FileChange[] = [];
  /** The change behind each `diff --git` section. git prints a change of file type as two. */
  const sections: FileChange[] = [];
  let section = -1;
  let written = 0;
  let textStart = 0;

  for (let at = 0; at < output.length; ) {
    const first = output[at];
    const change = sections[section];
    if ((first === PLUS || first === MINUS) && change) {
      do output[written++] = output[++at] ?? 0;
      while (at < output.length && output[at] !== LINE_FEED);
      at++;
      if (output[at] !== PLUS && output[at] !== MINUS) change.text = output.subarray(textStart, written);
      continue;
    }
    const found = output.indexOf(LINE_FEED, at);
    const end = found < 0 ? output.length : found;
    const line = first === BACKSLASH ? "" : output.toString(first === COLON ? "latin1" : "utf8", at, end);
    at = end + 1;

    if (first === COLON) {
      const { changes: listed, typeChanged } = readRawLine(line);
      changes.push(...listed);
      sections.push(...listed, ...(typeChanged ? listed : []));
    } else if (first === AT && change) {
      addEdit(change, line);
    } else if (line.startsWith("diff --git ")) {
      const next = sections[++section];
      if (next && next !== change) [next.edits, textStart] = [[], written];
      // Skip the file header, whose `---` and `+++` lines would be taken for changed lines.
      at = skipHeader(output, at);
    }
  }
  return changes;
}

/** The start of the next hunk or section. */
function skipHeader(output: Buffer, from: number): number {
  let at = from;
  while (at < output.length && output[at] !== AT && output.toString("latin1", at, at + 5) !== "diff ") {
    at = output.indexOf(LINE_FEED, at) + 1 || output.length;
  }
  return at;
}

function addEdit(change: FileChange, header: string): void {
  const [, oldStart, oldCount = "1", newStart, newCount = "1", context = ""] =
    /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)/s.exec(header) ?? [];
  const edit = {
    oldStart: Number(oldStart) + Number(oldCount === "0"),
    oldCount: Number(oldCount),
    newStart: Number(newStart) + Number(newCount === "0"),
    newCount: Number(newCount),
  };
  const previous = change.edits?.at(-1);
  if (previous && edit.oldStart <= previous.oldStart) {
    // A change of file type is printed as a deletion and then a creation, which are merged into one edit.
    previous.newCount = edit.newCount;
    return;
  }
  change.edits?.push(edit);
  change.functions.push(definedName(context));
}

/** The name that a line such as `static int f(void)` or `struct s {` defines. */
function definedName(line: string): string {
  const match =
    /\b(?!(?:__attribute__|__printf|if|for|while|switch)\b)([A-Za-z_]\w*) ?\((?!\*)|(\w+)(?:\[\w*\])? ?(?:= ?)?\{\s*$/.exec(
      line,
    );
  return match?.[1] ?? match?.[2] ?? "";
}

/** Reads one merge of `git diff-tree --raw -c -U1 --combined-all-paths` as a change against each parent. */
export function parseMergePatch(output: Buffer): FileChange[] {
  const byPath = new Map<string, FileChange[]>();
  let parents: FileChange[] = [];
  let newLine = 0;
  for (const line of output.toString("latin1").split("\n")) {
    if (line.startsWith("::")) {
      const { changes } = readRawLine(line);
      byPath.set(changes[0]?.path ?? "", changes);
    } else if (line.startsWith("diff --combined ")) {
      parents = byPath.get(unquotePath(line.slice("diff --combined ".length))) ?? [];
      for (const change of parents) change.edits = [];
      newLine = 0;
    } else if (line.startsWith("@@@")) {
      newLine = Number(/ \+(\d+)/.exec(line)?.[1]);
    } else if (newLine > 0 && line !== "" && line[0] !== "\\") {
      let inResult = true;
      for (let parent = 0; parent < parents.length; parent++) {
        const mark = line[parent];
        if (mark !== " ") extendEdits(parents[parent]?.edits ?? [], newLine, mark === "+");
        if (mark === "-") inResult = false;
      }
      if (inResult) newLine++;
    }
  }
  return [...byPath.values()].flat();
}

function extendEdits(edits: LineEdit[], newLine: number, added: boolean): void {
  let edit = edits.at(-1);
  if (!edit || edit.newStart + edit.newCount < newLine) {
    const shift = edit ? edit.oldStart + edit.oldCount - edit.newStart - edit.newCount : 0;
    edit = { oldStart: newLine + shift, oldCount: 0, newStart: newLine, newCount: 0 };
    edits.push(edit);
  }
  if (added) edit.newCount++;
  else edit.oldCount++;
}
