import { lineFeedsOf, replaceComments } from "../../parse/source/comments.js";
import { editsBetween } from "./changed-definitions.js";

/** A line of code, normalized so that copies compare equal: variable names, strings and white space are dropped. */
export interface CodeLine {
  pattern: string;
  /** The functions, members (as `.name`) and constants in the line. These stay in `pattern`. */
  names: string[];
  /** The line's index within its definition, from 0. */
  at: number;
}

/** One edit, in the form used to search other functions for the same code. */
export interface Edit {
  removed: CodeLine[];
  added: CodeLine[];
  /** The nearest lines before and after the edit that mention a function, member or constant. */
  previous: CodeLine | undefined;
  next: CodeLine | undefined;
}

const KEYWORD = /^(if|else|for|while|do|switch|case|return|goto|break|continue|sizeof|NULL|true|false)$/;
const WORD = /(->|\.)?\s*\b([A-Za-z_]\w*)(\s*\()?/g;
/** The share of a long edit's lines that a copy must have. */
const MOST = 0.7;
/** How many lines apart the parts of one edit may lie in a copy. */
const SLACK = 3;
const MOST_WRAPPED = 8;

export function codeLinesOf(lines: readonly string[]): CodeLine[] {
  const code = replaceComments(lines.join("\n"), lineFeedsOf, (literal) => `""${lineFeedsOf(literal)}`);
  return unwrap(code.split("\n")).flatMap((line, at) => {
    const names: string[] = [];
    const abstracted = line.replace(
      WORD,
      (whole, member: string | undefined, word: string, call: string | undefined) => {
        if (KEYWORD.test(word)) return whole;
        if (!member && !call && /[a-z]/.test(word)) return "_";
        names.push(member ? `.${word}` : word);
        return whole;
      },
    );
    const pattern = abstracted.replace(/[\s{}\\]+/g, "");
    return pattern === "" ? [] : { pattern, names, at };
  });
}

/** Moves the rest of a wrapped statement up to its first line, since two copies may be wrapped differently. */
function unwrap(lines: string[]): string[] {
  const count = (text: string, character: string): number => text.split(character).length;
  const joined: string[] = [];
  let first = 0;
  for (const [at, line] of lines.entries()) {
    const start = joined[first] ?? "";
    const isOpen = at - first < MOST_WRAPPED && (count(start, "(") > count(start, ")") || /=\s*$/.test(start));
    if (isOpen) joined[first] = `${start} ${line}`;
    else first = at;
    joined.push(isOpen ? "" : line);
  }
  return joined;
}

export function editsOf(before: CodeLine[], after: CodeLine[]): Edit[] {
  const patterns = (lines: CodeLine[]): string[] => lines.map(({ pattern }) => pattern);
  const namesSomething = ({ names, at }: CodeLine): boolean => names.length > 0 && at > 0;
  return editsBetween(patterns(before), patterns(after)).map(({ oldStart, oldCount, newStart, newCount }) => ({
    removed: before.slice(oldStart, oldStart + oldCount),
    added: after.slice(newStart, newStart + newCount),
    previous: before.slice(Math.max(0, oldStart - SLACK), oldStart).findLast(namesSomething),
    next: before.slice(oldStart + oldCount, oldStart + oldCount + SLACK).find(namesSomething),
  }));
}

/** The fraction of the `wanted` lines that also occur in `lines`. */
export function shareAmong(wanted: readonly CodeLine[], lines: readonly CodeLine[]): number {
  const present = new Set(lines.map(({ pattern }) => pattern));
  return wanted.filter(({ pattern }) => present.has(pattern)).length / Math.max(wanted.length, 1);
}

/** The lines that identify a copy of the edited code: the removed lines, plus their context if they have few names. */
export function marksOf({ removed, previous, next }: Edit): CodeLine[] {
  const isTelling = removed.flatMap(({ names }) => names).length > 1;
  return isTelling ? removed : [previous ?? [], removed, next ?? []].flat();
}

/**
 * Finds a line where a function still has the code that an edit changed, and lacks what the edit added. One matching
 * line is enough if it has at least `fewestNames` names.
 */
export function findUnedited(edit: Edit, lines: readonly CodeLine[], fewestNames: number): CodeLine | undefined {
  const { removed, added, previous, next } = edit;
  const marks = marksOf(edit);
  const anchors =
    removed.length > 0 ? removed.filter(({ names }) => names.length > 0 || removed.length === 1) : [previous, next];
  const isTest = (line: CodeLine | undefined): boolean => line?.pattern.startsWith("if(") ?? false;
  // An added check of a call's result applies wherever that call is made, whatever code follows it.
  const testsResult = removed.length === 0 && isTest(added[0]) && /^[^(]*=\w+\(/.test(previous?.pattern ?? "");
  return lines.find((line, at) => {
    if (!anchors.some((anchor) => anchor?.pattern === line.pattern)) return false;
    const reach = Math.max(marks.length, added.length) + SLACK;
    const near = lines.slice(Math.max(0, at - reach), at + reach + 1);
    const fresh = added.filter(({ pattern }) => !removed.some((old) => old.pattern === pattern));
    if (fresh.length > 0 && shareAmong(fresh, near) >= MOST) return false;
    if (testsResult && line.pattern === previous?.pattern) return !lines.slice(at + 1, at + 1 + SLACK).some(isTest);
    if (line.names.length >= fewestNames) return true;
    return marks.length + marks.flatMap(({ names }) => names).length > 2 && shareAmong(marks, near) >= MOST;
  });
}
