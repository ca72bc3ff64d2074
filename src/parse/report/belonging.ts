import { type Draft, hasFrames, hasTrace, sourceOf, tellsSource } from "./draft.js";
import type { Headline } from "./headlines.js";
import type { ReadLine } from "./read-line.js";
import { END_OF_REPORT, STACK_BOTTOM } from "./stack-headings.js";

const ENDS_OOPS = /Fatal exception|Aiee|Attempted to kill/;
const PANIC_AFTERMATH =
  /panic_on_|Fatal exception|Aiee|lockup|hung[_ ]task|RCU Stall|kasan|kmsan|scheduling while atomic/i;
/** The kernel's line about a process that it killed. */
const KILLED_PROCESS = /\]: segfault at /;
/** How far below a stack its headline may be. */
const TITLE_GAP = 25;

const withoutNumbers = (text: string): string => text.replace(/\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b/g, "");

/** From the words on, since a prefix that was not learned may differ. One of the two may be cut short. */
function repeats(one: Headline, other: Headline): boolean {
  const [first = "", second = ""] = [one, other].map(({ text, words }) => text.slice(text.indexOf(words.trim())));
  return first.startsWith(second) || second.startsWith(first);
}

/** Whether the same words about something else show that this is the next crash. */
function isAnother(last: Headline, headline: Headline): boolean {
  return !repeats(last, headline) && withoutNumbers(last.words) === withoutNumbers(headline.words);
}

/** Whether a program's line that counts only with a stack is about the program that has just crashed. */
function endsProgram(draft: Draft, headline: Headline, next: ReadLine | undefined): boolean {
  if (draft.headlines.some((other) => other.rule === headline.rule && isAnother(other, headline))) return false;
  if (!hasTrace(draft) || !next) return true;
  // A failed check prints its stack, and so does the handler of the SIGABRT that follows.
  return headline.title === "abort" && draft.headlines.every(({ title }) => title !== "abort");
}

/** Whether a headline is one more line about the draft's crash. `next` is the line of a stack below it, if any. */
export function belongsTo(draft: Draft, headline: Headline, next: ReadLine | undefined): boolean {
  const { rule, text } = headline;
  const last = draft.headlines.at(-1);
  // A sanitizer's summary, and the signal that ends the program, come after the stacks.
  if (text.includes("SUMMARY: ")) return true;
  if (!last) {
    if (!hasFrames(draft) || rule.closes) return true;
    return rule.kind === "panic" ? ENDS_OOPS.test(text) : !!rule.follows && !hasTrace(draft);
  }
  if (rule.closes) {
    const isOver = draft.headlines.some((other) => other.rule.closes || other.rule.kind === "warning");
    return !isOver && sourceOf(draft) === "kernel";
  }
  // The banner's message is on its next line.
  if (last.rule.closes && last.text.endsWith(":") && rule.follows) return true;
  if (rule.source === "program" && last.rule.source === "program" && rule.weak && rule.follows)
    return endsProgram(draft, headline, next);
  if (text.includes("default action of signal") && last.rule.kind === "segv") return true;
  // A check's own message stands above the kernel's report of it, or below its stack.
  if (!tellsSource(headline) && draft.headlines.some((other) => text.endsWith(other.text)))
    return !next || !hasTrace(draft) || rule.weak === true;
  if (hasTrace(draft) || (rule.source !== last.rule.source && tellsSource(last) && tellsSource(headline))) return false;
  if (rule === last.rule) {
    // A symbolised report repeats its headline for each function inlined at the place.
    return !hasFrames(draft) && (last.text.includes("[inline]") || !isAnother(last, headline));
  }
  return rule.follows === true || last.rule.weak === true;
}

/** Whether something else printed a headline in the middle of the draft's report, which goes on at `next`. */
export function interrupts(draft: Draft, { rule, text }: Headline, next: ReadLine | undefined): boolean {
  const isKernel = (draft.headlines.length > 0 || hasFrames(draft)) && sourceOf(draft) === "kernel";
  if (isKernel && KILLED_PROCESS.test(text)) return !next?.fromProgram;
  const above = draft.stacks.at(-1)?.frames.at(-1);
  if (!above || !next || next.heading || STACK_BOTTOM.test(above.function)) return false;
  if (next.depth !== undefined) return next.depth > 1 || (next.depth === 1 && rule.weak === true);
  const isAlike = isKernel && above.size !== undefined && next.frames[0]?.size !== undefined;
  return isAlike && (rule.weak === true || rule.source === "program");
}

const isFatal = ({ rule, text }: Headline): boolean =>
  /\[#?\d+\]/.test(text) ||
  (["bug", "abort", "null-deref", "page-fault"].includes(rule.kind) && !text.includes("KASAN"));

/** Whether a panic's own message says that it came of another crash. */
export const namesCause = ({ text }: Headline): boolean => PANIC_AFTERMATH.test(text) || ENDS_OOPS.test(text);

/** Whether a panic only ends the crash before it. */
export function isAftermath(previous: Draft | undefined, { rule, text }: Headline): boolean {
  if (rule.kind !== "panic" || rule.weak || rule.closes || !previous || previous.fromProgram) return false;
  if (previous.headlines.length === 0) return text.includes("panic_on_warn") && hasTrace(previous);
  return PANIC_AFTERMATH.test(text) || previous.headlines.some(isFatal);
}

/** Whether a draft with no stack is the headline of the stack above it. */
function isLateTitle(above: Draft, title: Draft, between: ReadLine[]): boolean {
  const [headline] = title.headlines;
  if (!headline || title.isAftermath || above.headlines.length > 0 || !hasTrace(above) || hasTrace(title)) return false;
  const [last, first] = [above.lines.at(-1), title.lines[0]];
  if (last?.caller !== first?.caller && first?.caller !== undefined) return false;
  const source = sourceOf(above);
  const isKnown = above.fromProgram || above.stacks.some(({ frames }) => frames[0]?.size !== undefined);
  const isEither = headline.rule.shared || (headline.rule.weak && !["segv", "unknown"].includes(headline.rule.kind));
  if (isKnown && headline.rule.source !== source && !isEither) return false;

  const names = new Set(above.stacks.flatMap(({ frames, counter }) => [...counter, ...frames].map((one) => one.function)));
  const [site] = title.site;
  if (site && names.has(site.function)) return true;
  if (above.stacks.some(({ counter }) => counter.length > 0) && (site || hasFrames(title))) return false;
  // Linux prints the headline first, so a later one in an unbroken log is the next crash's.
  const isUnbroken = between.every(({ prefixed, text }) => prefixed && text.trim() !== "") && first?.prefixed;
  const hasEnded = (first?.time ?? 0) > (last?.time ?? Infinity) || END_OF_REPORT.test(last?.text ?? "");
  return !(isUnbroken && hasEnded && source === "kernel" && tellsSource(headline) && headline.rule.kind !== "panic");
}

/** Gives a stack the headline that was printed or quoted below it. */
export function joinLateTitles(drafts: Draft[], lines: ReadLine[]): Draft[] {
  const places = new Map<unknown, number>(lines.map((line, index) => [line, index]));
  const joined: Draft[] = [];
  for (const draft of drafts) {
    const above = joined.at(-1);
    const [from = 0, to = Infinity] = [places.get(above?.lines.at(-1)), places.get(draft.lines[0])];
    const isNear = to > from && to - from <= TITLE_GAP && !lines.slice(from + 1, to + 1).some((line) => line.startsLog);
    if (!above || !isNear || !isLateTitle(above, draft, lines.slice(from + 1, to))) {
      joined.push(draft);
      continue;
    }
    const counter = draft.stacks.flatMap((stack) => stack.counter);
    const stacks = above.stacks.map((stack, index) => (index === 0 && counter.length > 0 ? { ...stack, counter } : stack));
    joined[joined.length - 1] = { ...draft, stacks, lines: [...above.lines, ...draft.lines], fromProgram: above.fromProgram };
  }
  return joined;
}
