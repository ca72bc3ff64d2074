import { frameNumber, type ReadFrame, readFrames, readNameAlone, readRegisterAlone, readSite } from "./frames.js";
import { findHeadline, type Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import {
  CLOSING_COUNTER,
  END_OF_REPORT,
  findHeading,
  type HeadingRule,
  LINK_REGISTER,
  NOT_A_FRAME,
  PROGRAM_COUNTER,
  SIGNAL_FRAME,
  STACK_BOTTOM,
} from "./stack-headings.js";

export interface DraftStack {
  role: HeadingRule["role"];
  heading: string;
  rule?: HeadingRule;
  frames: ReadFrame[];
  /** From the register dump before it: the running function, after those inlined into it. */
  counter: ReadFrame[];
  link?: ReadFrame | undefined;
  /** How many of its frames a signal's handler ran. */
  handler?: number;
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
  /** A panic that only ends the crash before it, and is not listed. */
  isAftermath: boolean;
  /** Whether such a panic followed, which shows a crash even if its headline was lost. */
  causedPanic?: boolean;
}

/** What one task or CPU is in the middle of printing. */
interface Printer {
  draft?: Draft | undefined;
  stack?: DraftStack | undefined;
  /** Lines that were no part of a stack, since the last that was. */
  gap: Line[];
  lastNumber: number;
  /** The last frame that came from a register dump in the middle of a trace. */
  interrupted?: ReadFrame;
  /** The last crash, once it has ended. */
  ended?: Draft | undefined;
}

/** Other lines that may lie inside a stack, and inside a crash. */
const STACK_GAP = 25;
const CRASH_GAP = 100;
const MOST_LINES = 5000;
const ENDS_OOPS = /Fatal exception|Aiee|Attempted to kill/;
const PROGRAM_FRAME = /\b(?:at|by) 0x|\) ?\[(?:0x)?[0-9a-f]+\]|0x[0-9a-f]+ in \w|\.so\b/;
const PANIC_AFTERMATH =
  /panic_on_|Fatal exception|Aiee|lockup|hung[_ ]task|RCU Stall|kasan|kmsan|scheduling while atomic/i;
/** What may lie between two frames that are only names: a stack's marker, dots, or the registers of an interrupt. */
const WITHIN_TRACE = /^\s*(?:(?:<\/?#?[A-Z]+>|\[?\.\.\.\]?)\s*$|(?:Code|R\w\w): )/;
const STALL_KINDS = ["rcu-stall", "soft-lockup", "hard-lockup"];

const hasTrace = (draft: Draft): boolean => draft.stacks.some(({ frames }) => frames.length > 1);
const hasFrames = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames, counter }) => frames.length + counter.length > 0);

function belongsTo(draft: Draft, { rule, text }: Headline): boolean {
  const last = draft.headlines.at(-1)?.rule;
  // A sanitizer's summary, and the signal that ends the program, come after the stacks.
  if (text.includes("SUMMARY: ")) return true;
  if (!last)
    return !hasFrames(draft) || (rule.kind === "panic" ? ENDS_OOPS.test(text) : !!rule.follows && !hasTrace(draft));
  if (rule.source === "program" && last.source === "program" && rule.weak && rule.follows) return true;
  if (text.includes("default action of signal") && last.kind === "segv") return true;
  // A check's own message stands above the kernel's report of it, or below its stack.
  if (rule.weak && draft.headlines.some((other) => text.endsWith(other.text))) return true;
  if (hasTrace(draft) || (rule.source !== last.source && !last.weak && !rule.weak)) return false;
  if (rule === last) return !hasFrames(draft);
  return rule.follows === true || last.weak === true;
}

const isFatal = ({ rule, text }: Headline): boolean =>
  /\[#?\d+\]/.test(text) ||
  (["bug", "abort", "null-deref", "page-fault"].includes(rule.kind) && !text.includes("KASAN"));

/** Whether a panic only ends the crash before it. */
function isAftermath(previous: Draft | undefined, { rule, text }: Headline): boolean {
  if (rule.kind !== "panic" || !previous) return false;
  if (previous.headlines.length === 0) return text.includes("panic_on_warn") && hasTrace(previous);
  return PANIC_AFTERMATH.test(text) || previous.headlines.some(isFatal);
}

/** One function above a crash's first heading is what is left of the register dump. */
function leftOfRegisters({ draft, ended }: Printer, stack: DraftStack): ReadFrame | undefined {
  const [lone] = stack.frames;
  // What follows a crash that was too long is the rest of its stack.
  const wasCut = (ended?.lines.length ?? 0) > MOST_LINES;
  if (wasCut || stack !== draft?.stacks[0] || stack.heading !== "" || !lone?.size) return undefined;
  return stack.frames.every((frame) => frame.function === lone.function) ? lone : undefined;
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
    const frames = NOT_A_FRAME.test(text) ? [] : (readRegisterAlone(text) ?? readFrames(text));

    if (headline) this.readHeadline(printer, headline, heading || NOT_A_FRAME.test(text) ? [] : readSite(text));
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

  private begin(printer: Printer, isAftermath = false): Draft {
    this.end(printer);
    printer.draft = { headlines: [], site: [], stacks: [], lines: [], fromProgram: false, isAftermath };
    if (!isAftermath) this.drafts.push(printer.draft);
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
    if (current && !current.isAftermath && belongsTo(current, headline)) draft = current;
    else draft = this.begin(printer, isAftermath(previous, headline));
    if (previous && draft.isAftermath) previous.causedPanic = true;
    if (headline.text.includes("SUMMARY: ") && draft.headlines.length > 0) return;
    draft.headlines.push(headline);
    if (draft.site.every(({ inlined }) => inlined)) draft.site.push(...frames);
  }

  private readHeading(printer: Printer, rule: HeadingRule, text: string, frames: ReadFrame[]): void {
    const before = printer.stack;
    if (rule.role === "trace" && before?.rule?.beforeTrace && before.frames.length === 0) return;
    // A symbolised report repeats the heading for each function inlined at the place.
    const latest = printer.draft?.stacks.at(-1);
    if (rule.single && latest?.rule === rule && latest.frames.at(-1)?.inlined) {
      latest.frames.push(...frames);
      return;
    }
    if (rule.role === "trace" && before?.role === "trace") {
      const running = leftOfRegisters(printer, before);
      if (running) {
        before.frames = [];
        if (before.counter.length === 0 && printer.draft?.site.length === 0) before.counter = [running];
      }
      if (before.frames.length === 0) {
        before.heading ||= text.trim();
        before.frames.push(...frames);
        return;
      }
    }
    const isNextCounter = rule.role === "trace" && printer.interrupted && before?.frames.at(-1) === printer.interrupted;
    const stack = this.open(printer, rule.role, text.trim());
    stack.rule = rule;
    if (isNextCounter) stack.counter = before?.frames.splice(-1) ?? [];
    // SLUB names the allocator's caller, and then prints the whole stack.
    (rule.role === "allocated" || rule.role === "freed" ? stack.counter : stack.frames).push(...frames);
    if (rule.single) printer.stack = before?.frames.length === 0 && before.role === "trace" ? before : undefined;
  }

  /** Whether the line was a part of a stack. */
  private readBody(printer: Printer, text: string, frames: ReadFrame[]): boolean {
    const [first] = frames;
    if (first && PROGRAM_COUNTER.test(text) && !text.includes("[exception RIP"))
      return this.readCounter(printer, first, text);
    if (first && LINK_REGISTER.test(text)) {
      const stack = printer.stack ?? (printer.draft && this.open(printer, "trace"));
      if (stack && stack.frames.length < 2) stack.link ??= first;
      return true;
    }

    const number = frameNumber(text);
    const last = printer.stack?.frames.findLast(({ guess }) => !guess);
    const isPastBottom =
      last &&
      first &&
      !first.guess &&
      STACK_BOTTOM.test(last.function) &&
      !STACK_BOTTOM.test(first.function) &&
      first.offset !== 0;
    const restarts =
      (number !== undefined && number <= Math.max(0, printer.lastNumber)) || /\bat 0x[0-9A-F]+: /.test(text);
    if ((restarts || isPastBottom) && printer.stack?.frames.length) this.open(printer, "trace");
    if (printer.stack?.frames.length && SIGNAL_FRAME.test(text))
      printer.stack.handler ??= printer.stack.frames.length + frames.length;
    if (first) {
      const stack = printer.stack ?? this.open(printer, "trace");
      stack.frames.push(...frames);
      const isProgram = (number !== undefined && !/\] \S+ at [0-9a-f]/.test(text)) || PROGRAM_FRAME.test(text);
      if (printer.draft && isProgram) printer.draft.fromProgram = true;
    }
    if (number !== undefined) printer.lastNumber = number;
    return first !== undefined || this.readTrimmed(printer, text);
  }

  private readCounter(printer: Printer, frame: ReadFrame, text: string): boolean {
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
    const main = printer.draft?.stacks.find(({ role }) => role === "trace");
    if (stack?.frames.length && main?.counter.length === 0 && CLOSING_COUNTER.test(text)) main.counter.push(frame);
    else if (stack && interrupted) {
      stack.frames.push(frame);
      printer.interrupted = frame;
    } else {
      const { counter } = stack?.role === "trace" && stack.frames.length === 0 ? stack : this.open(printer, "trace");
      if (counter.every(({ inlined }) => inlined)) counter.push(frame);
    }
    return true;
  }

  private readTrimmed({ stack, gap }: Printer, text: string): boolean {
    if (!stack || gap.some((line) => !WITHIN_TRACE.test(line.text))) return false;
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
