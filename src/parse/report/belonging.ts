import { type Draft, hasFrames, hasSizes, hasTrace, tellsSource } from "./draft.js";
import type { Headline } from "./headlines.js";
import { splitUntitled } from "./late-titles.js";
import type { ReadLine } from "./read-line.js";
import { STACK_BOTTOM } from "./stack-headings.js";

const ENDS_OOPS = /Fatal exception|Aiee|Attempted to kill/;
const PANIC_AFTERMATH =
  /panic_on_|Fatal exception|Aiee|lockup|hung[_ ]task|RCU Stall|kasan|kmsan|scheduling while atomic/i;

/** After a pause of this many seconds, a kernel is taken to have finished its report. */
const LONGEST_PAUSE = 60;

const isAboutKernel = (headline: Headline): boolean => tellsSource(headline) && headline.rule.source === "kernel";
/** Whether the headline is a shell's, a logger's or the kernel's notice that a process died. */
const isAboutProcess = ({ rule }: Headline): boolean => rule.source === "program" && !!rule.weak && !rule.shared;

const withoutNumbers = (text: string): string => text.replace(/\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b/g, "");

/**
 * Whether two headlines are the same line, one of them perhaps truncated. They are compared from the matched words on,
 * since an unrecognised log prefix may differ.
 */
function repeats(one: Headline, other: Headline): boolean {
  const [first = "", second = ""] = [one, other].map(({ text, words }) => text.slice(text.indexOf(words.trim())));
  return first.startsWith(second) || second.startsWith(first);
}

/** Whether a headline has the last one's wording but other details, which marks it as the next crash's. */
function isAnother(last: Headline, headline: Headline): boolean {
  return !repeats(last, headline) && withoutNumbers(last.words) === withoutNumbers(headline.words);
}

/** Whether a program's weak headline (one that counts only with a stack) is about the crash in this draft. */
function endsProgram(draft: Draft, headline: Headline, next: ReadLine | undefined): boolean {
  if (draft.headlines.some((other) => other.rule === headline.rule && isAnother(other, headline))) return false;
  // A signal handler may name its signal below its own stack, so the line goes with that stack, not this crash.
  if (headline.rule.kind === "segv" && headline.words.includes("signal") && splitUntitled(draft)) return false;
  if (!hasTrace(draft) || !next) return true;
  // A failed assertion prints its stack, and so does the SIGABRT handler after it. Both belong to one crash.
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
  // A closing banner, such as Xen's "Panic on CPU 0:", has its message on the next line.
  if (last.rule.closes && last.text.endsWith(":") && rule.follows) return true;
  if (rule.source === "program" && last.rule.source === "program" && rule.weak && rule.follows)
    return endsProgram(draft, headline, next);
  if (text.includes("default action of signal") && last.rule.kind === "segv") return true;
  // A failed check's own message is printed again above the kernel's report or below its stack, and is the same crash.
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

/** Whether the line is a kernel frame in a program's report, or a program frame in a kernel's. */
function changesSource(draft: Draft, { frames: [frame], fromProgram }: ReadLine): boolean {
  if (!frame) return false;
  if (hasTrace(draft)) {
    return draft.fromProgram !== fromProgram && (fromProgram ? hasSizes(draft) : frame.size !== undefined);
  }
  if (frame.size !== undefined) return draft.headlines.some(isAboutProcess);
  // A debugger prints kernel frames like a program's but without offsets, so only a frame with an offset counts.
  return fromProgram && frame.offset !== undefined && draft.headlines.some(isAboutKernel);
}

/** Whether the line is certainly unrelated to the preceding crash, be that still open or already ended. */
export function startsAnew(open: Draft | undefined, ended: Draft | undefined, line: ReadLine): boolean {
  if (open && !line.headline && changesSource(open, line)) return true;
  const previous = open ?? ended;
  const pause = Math.abs((line.time ?? Number.NaN) - (previous?.lines.at(-1)?.time ?? Number.NaN));
  return !!previous && (line.startsReport || pause > LONGEST_PAUSE) && hasTrace(previous);
}

const isFatal = ({ rule, text }: Headline): boolean =>
  /\[#?\d+\]/.test(text) ||
  (["bug", "abort", "null-deref", "page-fault"].includes(rule.kind) && !text.includes("KASAN"));

/** Whether a panic's message says that another crash caused it. */
export const namesCause = ({ text }: Headline): boolean => PANIC_AFTERMATH.test(text) || ENDS_OOPS.test(text);

/** Whether a panic is only the consequence of the crash before it. */
export function isAftermath(previous: Draft | undefined, { rule, text }: Headline): boolean {
  if (rule.kind !== "panic" || rule.weak || rule.closes || !previous || previous.fromProgram) return false;
  if (previous.headlines.length === 0) return text.includes("panic_on_warn") && hasTrace(previous);
  return PANIC_AFTERMATH.test(text) || previous.headlines.some(isFatal);
}
