import { type Draft, hasFrames, hasSizes, hasTrace, tellsSource } from "./draft.js";
import type { Headline } from "./headlines.js";
import { splitUntitled } from "./late-titles.js";
import type { ReadLine } from "./read-line.js";
import { STACK_BOTTOM } from "./stack-headings.js";

const ENDS_OOPS = /Fatal exception|Aiee|Attempted to kill/;
const PANIC_AFTERMATH =
  /panic_on_|Fatal exception|Aiee|lockup|hung[_ ]task|RCU Stall|kasan|kmsan|scheduling while atomic/i;

/** Seconds after which a kernel is no longer printing the same report. */
const LONGEST_PAUSE = 60;

const isAboutKernel = (headline: Headline): boolean => tellsSource(headline) && headline.rule.source === "kernel";
/** A shell, a logger or the kernel says that a process died. */
const isAboutProcess = ({ rule }: Headline): boolean => rule.source === "program" && !!rule.weak && !rule.shared;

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
  // A handler may name its signal below its own stack.
  if (headline.rule.kind === "segv" && headline.words.includes("signal") && splitUntitled(draft)) return false;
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
    if (!hasFrames(draft) || (rule.closes && !draft.fromProgram)) return true;
    if (draft.fromProgram && isAboutProcess(headline) && !next) return true;
    return rule.kind === "panic" ? ENDS_OOPS.test(text) : !!rule.follows && !hasTrace(draft);
  }
  if (draft.headlines.some((other) => !rule.shared && !other.rule.shared && other.rule.dialect !== rule.dialect))
    return false;
  if (rule.closes) return !draft.headlines.some((other) => other.rule.closes || other.rule.kind === "warning");
  // The banner's message is on its next line.
  if (last.rule.closes && last.text.endsWith(":") && rule.follows) return true;
  if (rule.source === "program" && last.rule.source === "program" && rule.weak && rule.follows)
    return endsProgram(draft, headline, next);
  if (text.includes("default action of signal") && last.rule.kind === "segv") return true;
  // A check's own message stands above the kernel's report of it, or below its stack.
  if (!tellsSource(headline) && draft.headlines.some((other) => text.endsWith(other.text)))
    return !next || !hasTrace(draft);
  if (hasTrace(draft)) return false;
  if (rule === last.rule) {
    // A symbolised report repeats its headline for each function inlined at the place.
    return !hasFrames(draft) && (last.text.includes("[inline]") || !isAnother(last, headline));
  }
  return rule.follows === true || last.rule.weak === true;
}

/** Whether something else printed a headline in the middle of the draft's report, which goes on at `next`. */
export function interrupts(draft: Draft, headline: Headline, next: ReadLine | undefined): boolean {
  const { rule } = headline;
  const isKernel = hasSizes(draft) || draft.headlines.some(isAboutKernel);
  if (isKernel && isAboutProcess(headline) && !hasTrace(draft) && !next?.fromProgram) return true;
  const above = draft.stacks.at(-1)?.frames.at(-1);
  if (!above || !next || next.heading || STACK_BOTTOM.test(above.function)) return false;
  if (next.depth !== undefined) return next.depth > 1 || (next.depth === 1 && rule.weak === true);
  const isAlike = isKernel && above.size !== undefined && next.frames[0]?.size !== undefined;
  return isAlike && (rule.weak === true || rule.source === "program");
}

/** Whether a frame is a kernel's in a program's report, or the other way round. */
function changesSource(draft: Draft, { frames: [frame], fromProgram }: ReadLine): boolean {
  if (!frame) return false;
  if (hasTrace(draft)) {
    return draft.fromProgram !== fromProgram && (fromProgram ? hasSizes(draft) : frame.size !== undefined);
  }
  if (frame.size !== undefined) return draft.headlines.some(isAboutProcess);
  // A debugger shows a kernel's frames as it does a program's, but gives no offsets.
  return fromProgram && frame.offset !== undefined && draft.headlines.some(isAboutKernel);
}

/** Whether the line can have nothing to do with the crash before it, which is still open or has ended. */
export function startsAnew(open: Draft | undefined, ended: Draft | undefined, line: ReadLine): boolean {
  if (open && !line.headline && changesSource(open, line)) return true;
  const previous = open ?? ended;
  const pause = Math.abs((line.time ?? Number.NaN) - (previous?.lines.at(-1)?.time ?? Number.NaN));
  return !!previous && (line.startsReport || pause > LONGEST_PAUSE) && hasTrace(previous);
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
