import { frameNumber, type ReadFrame, readFrames, readNameAlone } from "./frames.js";
import { findHeadline, type Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import {
  END_OF_REPORT,
  findHeading,
  type HeadingRule,
  LINK_REGISTER,
  NOT_A_FRAME,
  PROGRAM_COUNTER,
} from "./stack-headings.js";

export interface DraftStack {
  role: HeadingRule["role"];
  heading: string;
  frames: ReadFrame[];
  /** From the register dump before it: the running function, after those inlined into it. */
  counter: ReadFrame[];
  link?: ReadFrame | undefined;
}

/** The lines of one crash, sorted into headlines and stacks but not yet interpreted. */
export interface Draft {
  headlines: Headline[];
  /** The frames that the headlines name. */
  site: ReadFrame[];
  stacks: DraftStack[];
  lines: Line[];
  /** Whether any frame was numbered or valgrind's, which a kernel's never are. */
  fromProgram: boolean;
}

/** What one task or CPU is in the middle of printing. */
interface Printer {
  draft?: Draft | undefined;
  stack?: DraftStack | undefined;
  /** Lines that were no part of a stack, since the last that was. */
  gap: Line[];
  lastNumber: number;
  /** The last crash, once it has ended. */
  ended?: Draft | undefined;
}

/** Other lines that may lie inside a stack, and inside a crash. */
const STACK_GAP = 25;
const CRASH_GAP = 100;
const MOST_LINES = 5000;
const PANIC_AFTERMATH = /panic_on_|Fatal exception|lockup|hung[_ ]task|RCU Stall|kasan|kmsan|scheduling while atomic/i;
const STALL_KINDS = ["rcu-stall", "soft-lockup", "hard-lockup"];

const hasTrace = (draft: Draft): boolean => draft.stacks.some(({ frames }) => frames.length > 1);
const hasFrames = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames, counter }) => frames.length + counter.length > 0);

function belongsTo(draft: Draft, { rule, text }: Headline): boolean {
  const last = draft.headlines.at(-1)?.rule;
  if (!last) return !hasFrames(draft) || (rule.kind === "panic" && text.includes("Fatal exception"));
  // A sanitizer's summary, and the signal that ends the program, come after the stacks.
  if (text.includes("SUMMARY: ")) return true;
  if (rule.source === "program" && last.source === "program" && rule.weak && rule.follows) return true;
  if (text.includes("default action of signal") && last.kind === "segv") return true;
  if (hasTrace(draft) || rule.source !== last.source) return false;
  return rule === last || rule.follows === true || last.weak === true;
}

/** Whether a panic only ends the crash before it. */
function isAftermath(previous: Draft | undefined, { rule, text }: Headline): boolean {
  if (rule.kind !== "panic" || !previous?.headlines.length) return false;
  return PANIC_AFTERMATH.test(text) || previous.headlines.some((headline) => /\[#?\d+\]/.test(headline.text));
}

/** Sorts lines into crashes. Each caller id has a state of its own, which undoes interleaving. */
class Drafter {
  readonly drafts: Draft[] = [];
  private readonly printers = new Map<string | undefined, Printer>();

  read(line: Line): void {
    const printer = this.printerOf(line);
    const { text } = line;
    const headline = findHeadline(text);
    const heading = findHeading(text);
    const frames = NOT_A_FRAME.test(text) ? [] : readFrames(text);

    if (headline) this.readHeadline(printer, headline, heading ? [] : frames);
    if (heading) this.readHeading(printer, heading, text, frames);
    const used = headline !== undefined || heading !== undefined || this.readBody(printer, text, frames);

    printer.gap.push(line);
    const ends = END_OF_REPORT.test(text);
    if ((used || ends) && printer.draft) {
      const isFirst = printer.draft.lines.length === 0;
      // The release and the registers of a crash whose top was lost come before its first frame.
      const kept = isFirst ? printer.gap.slice(headline ? -1 : -STACK_GAP) : printer.gap;
      printer.draft.lines.push(...kept);
      printer.gap = [];
    }
    if (printer.gap.length > STACK_GAP && printer.stack?.frames.length) printer.stack = undefined;
    if (ends || printer.gap.length > CRASH_GAP || (printer.draft?.lines.length ?? 0) > MOST_LINES) this.end(printer);
  }

  finish(): Draft[] {
    for (const printer of this.printers.values()) this.end(printer);
    return this.drafts;
  }

  private printerOf({ caller }: Line): Printer {
    const printer = this.printers.get(caller) ?? { gap: [], lastNumber: -1 };
    this.printers.set(caller, printer);
    return printer;
  }

  private end(printer: Printer): void {
    if (printer.draft) {
      // KCSAN and KMSAN name the release, and KASAN describes the object, after the last stack.
      const tail = printer.gap.slice(0, STACK_GAP);
      const last = tail.findLastIndex(({ text }) =>
        /ainted|Modules linked|buggy address|region|CR2|Address 0x/.test(text),
      );
      printer.draft.lines.push(...tail.slice(0, last + 1));
      printer.gap = printer.gap.slice(last + 1);
      printer.ended = printer.draft;
    }
    printer.gap = printer.gap.slice(-STACK_GAP);
    printer.draft = undefined;
    printer.stack = undefined;
  }

  private begin(printer: Printer, listed = true): Draft {
    this.end(printer);
    printer.draft = { headlines: [], site: [], stacks: [], lines: [], fromProgram: false };
    if (listed) this.drafts.push(printer.draft);
    return printer.draft;
  }

  private open(printer: Printer, role: DraftStack["role"], heading = ""): DraftStack {
    // A stalled CPU prints its own stack, under its own caller id.
    const latest = this.drafts.at(-1);
    const stalled = latest?.headlines.some(({ rule }) => STALL_KINDS.includes(rule.kind));
    if (!printer.draft && stalled && heading.includes("NMI backtrace")) printer.draft = latest;

    const draft = printer.draft ?? this.begin(printer);
    printer.stack = { role, heading, frames: [], counter: [] };
    printer.lastNumber = -1;
    draft.stacks.push(printer.stack);
    return printer.stack;
  }

  private readHeadline(printer: Printer, headline: Headline, frames: ReadFrame[]): void {
    const current = printer.draft;
    const previous = current ?? printer.ended;
    let draft: Draft;
    if (current && belongsTo(current, headline)) draft = current;
    else draft = this.begin(printer, !isAftermath(previous, headline));
    if (headline.text.includes("SUMMARY: ") && draft.headlines.length > 0) return;
    draft.headlines.push(headline);
    if (draft.site.every(({ inlined }) => inlined)) draft.site.push(...frames.slice(0, 1));
  }

  private readHeading(printer: Printer, rule: HeadingRule, text: string, frames: ReadFrame[]): void {
    const before = printer.stack;
    if (rule.role === "trace" && before?.role === "trace" && before.frames.length === 0) {
      before.heading ||= text.trim();
      before.frames.push(...frames);
      return;
    }
    const stack = this.open(printer, rule.role, text.trim());
    stack.frames.push(...frames);
    if (rule.single) printer.stack = before?.frames.length === 0 && before.role === "trace" ? before : undefined;
  }

  /** Whether the line was a part of a stack. */
  private readBody(printer: Printer, text: string, frames: ReadFrame[]): boolean {
    const [first] = frames;
    if (first && PROGRAM_COUNTER.test(text)) return this.readCounter(printer, first);
    if (first && LINK_REGISTER.test(text)) {
      const stack = printer.stack ?? (printer.draft && this.open(printer, "trace"));
      if (stack?.frames.length === 0) stack.link ??= first;
      return true;
    }

    const number = frameNumber(text);
    const restarts = (number !== undefined && number <= printer.lastNumber) || /\bat 0x[0-9A-F]+: /.test(text);
    if (restarts && printer.stack?.frames.length) this.open(printer, "trace");
    if (first) {
      const stack = printer.stack ?? this.open(printer, "trace");
      stack.frames.push(...frames);
      const isProgram =
        (number !== undefined && !/\] \S+ at [0-9a-f]/.test(text)) || /\b(?:at|by) 0x|\) ?\[0x/.test(text);
      if (printer.draft && isProgram) printer.draft.fromProgram = true;
    }
    if (number !== undefined) printer.lastNumber = number;
    return first !== undefined || this.readTrimmed(printer, text);
  }

  private readCounter(printer: Printer, frame: ReadFrame): boolean {
    const same = (other: ReadFrame): boolean => other.function === frame.function && other.offset === frame.offset;
    const owner = printer.draft ?? printer.ended;
    // x86 repeats the register dump's first line after the trace.
    if (owner?.stacks.some(({ counter }) => counter.some(same))) return printer.draft !== undefined;

    // After "end trace" it prints the registers of the first oops since boot, whichever that was.
    const justEnded = !printer.draft && printer.ended && printer.gap.length < 3;
    if (justEnded && !printer.gap.some(({ text }) => text.includes("ainted"))) return false;

    const { stack } = printer;
    const interrupted =
      stack?.frames.length && printer.gap.length < 4 && !printer.gap.some(({ text }) => /ainted|<\/TASK>/.test(text));
    if (stack && interrupted) stack.frames.push(frame);
    else {
      const { counter } = stack?.role === "trace" && stack.frames.length === 0 ? stack : this.open(printer, "trace");
      if (counter.every(({ inlined }) => inlined)) counter.push(frame);
    }
    return true;
  }

  private readTrimmed({ stack, gap }: Printer, text: string): boolean {
    if (!stack || gap.some((line) => !/^\s*(?:<\/?[A-Z]+>|\[?\.\.\.\]?)\s*$/.test(line.text))) return false;
    const frame = readNameAlone(text);
    const plausible = frame && (frame.function.includes("_") || /^\s+[a-z]/.test(text));
    if (!frame || !plausible || (stack.heading === "" && stack.frames.length === 0)) return false;
    stack.frames.push(frame);
    return true;
  }
}

export function draftCrashes(lines: Line[]): Draft[] {
  const drafter = new Drafter();
  for (const line of lines) drafter.read(line);
  return drafter.finish();
}
