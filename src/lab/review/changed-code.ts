import type { DiffLine, FileDiff } from "../../parse/diff/parse-diff.js";
import { lineFeedsOf, replaceComments } from "../../parse/source/comments.js";

export type CodeLine = DiffLine & { path: string };

/** A patch's hunks as trimmed lines of code. */
export function codeOf(files: FileDiff[]): CodeLine[][] {
  return files.flatMap(({ path, hunks }) => hunks.map(({ lines }) => asCode(lines).map((line) => ({ ...line, path }))));
}

/** The matching lines that a patch adds or removes on balance, so that a moved or reworded call does not count. */
export function surplus(lines: CodeLine[], kind: "added" | "removed", test: (text: string) => boolean): CodeLine[] {
  const matching = lines.filter((line) => line.kind !== "context" && test(line.text));
  const own = matching.filter((line) => line.kind === kind);
  const others = matching.filter((line) => line.kind !== kind);
  const unmatched = own.filter(({ text }) => !others.some((other) => other.text === text));
  return own.length > others.length
    ? (unmatched.length > 0 ? unmatched : own).slice(0, own.length - others.length)
    : [];
}

/** Comments and strings are blanked. A line that the patch comments out, without touching it, counts as removed. */
function asCode(hunk: DiffLine[]): DiffLine[] {
  const strip = (hidden: DiffLine["kind"]): Map<DiffLine, string> => {
    const side = hunk.filter(({ kind }) => kind !== hidden);
    const source = side.map(({ text }) => text).join("\n");
    const blanked = replaceComments(source, lineFeedsOf, (literal) =>
      literal.startsWith('"') ? `""${lineFeedsOf(literal)}` : literal,
    );
    const texts = blanked.split("\n");
    return new Map(side.map((line, index) => [line, texts[index]?.trim() ?? ""]));
  };
  const before = strip("added");
  const after = strip("removed");
  return hunk.map((line) => {
    const commentedOut = line.kind === "context" && after.get(line) === "" && before.get(line) !== "";
    if (commentedOut || line.kind === "removed") return { ...line, kind: "removed", text: before.get(line) ?? "" };
    return { ...line, text: after.get(line) ?? "" };
  });
}
