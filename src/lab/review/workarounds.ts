import type { Crash, CrashKind } from "../../contract/crash.js";
import type { Concern } from "../../contract/validation.js";
import type { FileDiff } from "../../parse/diff/parse-diff.js";
import { BAD_POINTERS } from "../same-crash.js";
import { type CodeLine, codeOf } from "./changed-code.js";
import { isSource } from "./policy.js";

const CONDITION = /^(?:\} )?(?:else )?(?:if|while|for) ?\(/;
const REFUSES = /\breturn (?:-|ERR_|NULL\b|false\b|err|ret\b|rc\b)|\bgoto\b|\b(?:_?exit|errx?|abort|die) ?\(/;
const SKIPS = /\b(?:return|continue|break)\b/;
const CLAMPED_INDEX = /\[[^\]]*(?:%|\b(?:min|clamp)(?:_t)?\()/;
/** For these crashes the usual fix is a guard that skips the operation, so a new condition is not suspicious. */
const GUARDED_AS_A_RULE: CrashKind[] = [...BAD_POINTERS, "divide-error", "abort", "double-free", "invalid-free"];
/** A patch that adds more lines than this is assumed to be more than a workaround. */
const MOST_ADDED_LINES = 8;

const tokensOf = (text: string): string[] => text.match(/\w+|[^\w\s]/g) ?? [];

/**
 * Looks for common workarounds in a small patch that stops the crash while the run reports success. Breakpoints cannot
 * find these: a function that skips one input still runs every line, like one that handles all.
 */
export function findWorkarounds(files: FileDiff[], crash: Crash): Concern[] {
  const hunks = codeOf(files.filter(({ path }) => isSource(path)));
  const changed = hunks
    .flat()
    .filter(({ kind, text }) => kind !== "context" && /\w/.test(text) && !text.startsWith("#"));
  const isMoved = (line: CodeLine): boolean =>
    changed.some((other) => other.kind !== line.kind && other.text === line.text);
  const [added = [], removed = []] = ["added", "removed"].map((kind) =>
    changed.filter((line) => line.kind === kind && !isMoved(line)),
  );
  if (added.length > MOST_ADDED_LINES) return [];

  const mayGuard = GUARDED_AS_A_RULE.includes(crash.kind);
  const signs: [string, CodeLine | undefined][] = [
    [
      "It makes room for this input, and a larger one may overflow again",
      added.every((line) => removed.some((old) => enlarges(old.text, line.text))) ? added[0] : undefined,
    ],
    ["It forces an index into range, so another element may be used", clampedIndex(added, removed)],
    [
      "It adds a special case, which may drop or alter the input that crashed",
      mayGuard ? undefined : specialCase(hunks, added, removed),
    ],
  ];
  const [message, line] = signs.find(([, found]) => found) ?? [];
  return line ? [{ kind: "masking", message: `${message}: ${line.text}`, path: line.path, line: line.newLine }] : [];
}

/** Whether a line is the old one with a number that has at least doubled, or with more than one element to spare. */
function enlarges(before: string, after: string): boolean {
  const [old, fresh] = [tokensOf(before), tokensOf(after)];
  if (fresh.length === old.length) {
    const differing = fresh.flatMap((token, index) =>
      token === old[index] ? [] : [[Number(old[index]), Number(token)]],
    );
    return differing.length > 0 && differing.every(([from = 0, to = 0]) => from > 1 && to >= 2 * from);
  }
  const unpadded = after.replace(/\s*[+*]\s*(?:[2-9]|\d{2,})\b/, "");
  return /alloc\w*\(|\w\[/.test(after) && tokensOf(unpadded).join() === old.join();
}

function clampedIndex(added: CodeLine[], removed: CodeLine[]): CodeLine | undefined {
  return removed.some(({ text }) => CLAMPED_INDEX.test(text))
    ? undefined
    : added.find(({ text }) => CLAMPED_INDEX.test(text));
}

/** A new condition that skips old code without an error, or that overwrites the value which it tests. */
function specialCase(hunks: CodeLine[][], added: CodeLine[], removed: CodeLine[]): CodeLine | undefined {
  const count = (lines: CodeLine[]): number =>
    lines.reduce((sum, { text }) => sum + (CONDITION.test(text) ? 1 + (text.match(/&&|\|\|/g)?.length ?? 0) : 0), 0);
  if (count(added) <= count(removed)) return undefined;
  return added.find((line) => {
    if (!CONDITION.test(line.text)) return false;
    const hunk = (hunks.find((lines) => lines.includes(line)) ?? []).filter(
      ({ kind, text }) => kind !== "removed" && text,
    );
    const following = hunk.slice(hunk.indexOf(line));
    const length = line.text.endsWith("{")
      ? following.findIndex(({ text }) => text.startsWith("}"))
      : line.text.endsWith(";")
        ? 1
        : 2;
    const block = following.slice(0, length);
    const text = block.map((each) => each.text).join(" ");
    if (REFUSES.test(text)) return false;
    const tested = /\(([\w>.-]+) [<>]/.exec(line.text)?.[1];
    const coversOldCode = block.slice(1).some((each) => !added.includes(each));
    return SKIPS.test(text) || coversOldCode || (tested !== undefined && text.includes(` ${tested} = `));
  });
}
