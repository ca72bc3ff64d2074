import { belongsTo, interrupts, isAftermath, namesCause, startsAnew } from "./belonging.js";
import { type Draft, type DraftStack, emptyDraft } from "./draft.js";
import { type ReadFrame, readNameAlone, readSite } from "./frames.js";
import { findShownHeadline, type Headline } from "./headlines.js";
import { joinLateTitles } from "./late-titles.js";
import { isMachinery } from "./machinery.js";
import type { Line } from "./prefixes.js";
import { nextOfStack, type ReadLine, readLine } from "./read-line.js";
import {
  CLOSING_COUNTER,
  END_OF_REPORT,
  type HeadingRule,
  LATE_DETAIL,
  LINK_REGISTER,
  NOT_A_FRAME,
  PROGRAM_COUNTER,
  STACK_BOTTOM,
} from "./stack-headings.js";

/** What one task or CPU is in the middle of printing. */
interface Printer {
  draft?: Draft | undefined;
  stack?: DraftStack | undefined;
  /** The lines since the last one that was part of a crash. */
  gap: Line[];
  lastNumber: number;
  /** The last frame that came from a register dump in the middle of a trace. */
  interrupted?: ReadFrame;
  /** The last crash, once it has ended. */
  ended?: Draft | undefined;
}

/** How many unrelated lines in a row end a stack, and how many end a crash. */
const STACK_GAP = 25;
const CRASH_GAP = 100;
const MOST_LINES = 5000;
/** Caps a crash's headlines, or in a flood of one message each would be compared with all the others. */
const MOST_HEADLINES = 12;
/** What may lie between two frames that are only names: a stack's marker, dots, or the registers of an interrupt. */
const WITHIN_TRACE = /^\s*(?:(?:<\/?#?[A-Z]+>|\[?\.\.\.\]?)\s*$|(?:Code|R\w\w): )/;
/** What tells a function's name from a word of prose: an underscore, a module, an inner capital or indentation. */
const LOOKS_LIKE_CODE = /_|\w \[|[a-z][A-Z]|^\s+[a-z]/;
const STALL_KINDS = ["rcu-stall", "soft-lockup", "hard-lockup"];

/** A lone function above a crash's first stack heading. It is the program counter of a trimmed register dump. */
function leftOfRegisters({ draft, ended }: Printer, stack: DraftStack): ReadFrame | undefined {
  const [lone] = stack.frames;
  // After a crash that was cut for length, such a frame is the rest of its stack instead.
  const wasCut = (ended?.lines.length ?? 0) > MOST_LINES;
  if (wasCut || stack !== draft?.stacks[0] || stack.heading !== "" || !lone?.size) return undefined;
  return stack.frames.every((frame) => frame.function === lone.function) ? lone : undefined;
}

/** Sorts lines into crashes. Each caller id has a state of its own, which undoes interleaving. */
class Drafter {
  readonly drafts: Draft[] = [];
  /** Headlines that were printed in the middle of another crash's report. */
  readonly asides: Draft[] = [];
  private readonly printers = new Map<string | undefined, Printer>();

  read(line: ReadLine, next: ReadLine | undefined): void {
    const printer = this.printerOf(line);
    const { text, headline, heading, frames } = line;
    if (startsAnew(printer.draft, printer.ended, line)) {
      this.end(printer);
      printer.ended = undefined;
      printer.gap = [];
    }
    if (headline) {
      const site = heading || NOT_A_FRAME.test(text) ? [] : readSite(text);
      if (printer.draft && interrupts(printer.draft, headline, next)) {
        this.asides.push({ ...emptyDraft(), headlines: [headline], site, lines: [line] });
        return;
      }
      this.readHeadline(printer, line, headline, site, next);
    }
    if (heading) this.readHeading(printer, heading, text, frames);
    const used = headline !== undefined || heading !== undefined || this.readBody(printer, line);

    printer.gap.push(line);
    const ends = END_OF_REPORT.test(text);
    if ((used || ends) && printer.draft) {
      const isFirst = printer.draft.lines.length === 0;
      // If a crash's top was lost, its release and registers precede its first frame, so those lines are kept too.
      const kept = isFirst ? printer.gap.slice(headline ? -1 : -STACK_GAP) : printer.gap;
      printer.draft.lines.push(...kept);
      printer.gap = [];
    }
    if (printer.gap.length > STACK_GAP && printer.stack?.frames.length) printer.stack = undefined;
    if (ends || printer.gap.length > CRASH_GAP || (printer.draft?.lines.length ?? 0) > MOST_LINES) this.end(printer);
  }

  finish(): void {
    for (const printer of this.printers.values()) this.end(printer);
  }

  private printerOf({ caller }: Line): Printer {
    const printer = this.printers.get(caller) ?? { gap: [], lastNumber: -1 };
    this.printers.set(caller, printer);
    return printer;
  }

  private end(printer: Printer): void {
    if (printer.draft) {
      const tail = printer.gap.slice(0, STACK_GAP);
      const last = tail.findLastIndex(({ text }) => LATE_DETAIL.test(text));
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
    printer.draft = emptyDraft(isAftermath);
    if (!isAftermath) this.drafts.push(printer.draft);
    return printer.draft;
  }

  private open(printer: Printer, role: DraftStack["role"], heading = ""): DraftStack {
    // A stalled CPU prints its stack under its own caller id, so that stack is added to the stall's report.
    const latest = this.drafts.at(-1);
    const stalled = latest?.headlines.some(({ rule }) => STALL_KINDS.includes(rule.kind));
    if (!printer.draft && stalled && heading.includes("NMI backtrace")) printer.draft = latest;

    const draft = printer.draft ?? this.begin(printer);
    printer.stack = { role, heading, frames: [], counter: [], start: draft.lines.length };
    printer.lastNumber = -1;
    draft.stacks.push(printer.stack);
    return printer.stack;
  }

  private readHeadline(printer: Printer, line: Line, headline: Headline, site: ReadFrame[], next?: ReadLine): void {
    const current = printer.draft;
    const previous = current ?? printer.ended;
    let draft: Draft;
    if (current && !current.isAftermath && belongsTo(current, headline, next)) draft = current;
    else draft = this.begin(printer, isAftermath(previous, headline));
    if (previous && draft.isAftermath) {
      previous.causedPanic = true;
      if (!namesCause(headline)) previous.doubtedPanic = line.number;
    }
    if (headline.text.includes("SUMMARY: ") && draft.headlines.length > 0) return;
    if (draft.headlines.length < MOST_HEADLINES) draft.headlines.push(headline);
    if (draft.site.every(({ inlined }) => inlined)) draft.site.push(...site);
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
    // SLUB names the allocator's caller and then prints the whole stack, so that frame acts as a program counter.
    (rule.role === "allocated" || rule.role === "freed" ? stack.counter : stack.frames).push(...frames);
    if (rule.single) printer.stack = before?.frames.length === 0 && before.role === "trace" ? before : undefined;
  }

  /** Adds the line's frames to a stack, and returns whether the line was part of one. */
  private readBody(printer: Printer, { text, frames, depth, fromProgram }: ReadLine): boolean {
    const [first] = frames;
    if (first && PROGRAM_COUNTER.test(text) && !text.includes("[exception RIP"))
      return this.readCounter(printer, first, text);
    if (first && LINK_REGISTER.test(text)) {
      const stack = printer.stack ?? (printer.draft && this.open(printer, "trace"));
      if (stack && stack.frames.length < 2) stack.link ??= first;
      return true;
    }

    const last = printer.stack?.frames.findLast(({ guess }) => !guess);
    const isPastBottom =
      last &&
      first &&
      !first.guess &&
      STACK_BOTTOM.test(last.function) &&
      !STACK_BOTTOM.test(first.function) &&
      first.offset !== 0;
    const restarts =
      (depth !== undefined && depth <= Math.max(0, printer.lastNumber)) || /\bat 0x[0-9A-F]+: /.test(text);
    if ((restarts || isPastBottom) && printer.stack?.frames.length) this.open(printer, "trace");
    if (first) (printer.stack ?? this.open(printer, "trace")).frames.push(...frames);
    if (first && printer.draft) {
      printer.draft.fromProgram ||= fromProgram;
      const shown = findShownHeadline(text);
      if (shown && isMachinery(first) && printer.draft.headlines.length < MOST_HEADLINES)
        printer.draft.headlines.push(shown);
    }
    if (depth !== undefined) printer.lastNumber = depth;
    return first !== undefined || this.readTrimmed(printer, text);
  }

  private readCounter(printer: Printer, frame: ReadFrame, text: string): boolean {
    const same = (other: ReadFrame): boolean => other.function === frame.function && other.offset === frame.offset;
    const owner = printer.draft ?? printer.ended;
    // x86 repeats the register dump's first line after the trace, and the repeat is ignored.
    if (owner?.stacks.some(({ counter }) => counter.some(same))) return printer.draft !== undefined;

    // After "end trace", x86 prints the registers of the first oops since boot, which may be another, so skip them.
    const justEnded = !printer.draft && printer.ended && printer.gap.length < 3;
    if (justEnded && !printer.gap.some(({ text }) => text.includes("ainted"))) return false;

    const { stack } = printer;
    const interrupted =
      stack?.frames.length && printer.gap.length < 4 && !printer.gap.some(({ text }) => /ainted|<\/TASK>/.test(text));
    const main = printer.draft?.stacks.find(({ role }) => role === "trace");
    if (stack?.frames.length && main?.counter.length === 0 && CLOSING_COUNTER.test(text)) main.counter.push(frame);
    else if (stack && interrupted) {
      printer.interrupted = { ...frame, interrupted: true };
      stack.frames.push(printer.interrupted);
    } else {
      const { counter } = stack?.role === "trace" && stack.frames.length === 0 ? stack : this.open(printer, "trace");
      if (counter.every(({ inlined }) => inlined)) counter.push(frame);
    }
    return true;
  }

  private readTrimmed({ stack, gap }: Printer, text: string): boolean {
    if (!stack || gap.some((line) => !WITHIN_TRACE.test(line.text))) return false;
    const frame = readNameAlone(text);
    if (!frame || (stack.heading === "" && stack.frames.length === 0)) return false;
    if (!LOOKS_LIKE_CODE.test(text) && !isMachinery(frame)) return false;
    stack.frames.push(frame);
    return true;
  }
}

export function draftCrashes(printed: Line[]): Draft[] {
  const lines = printed.map(readLine);
  const drafter = new Drafter();
  for (const [index, line] of lines.entries()) drafter.read(line, line.headline && nextOfStack(lines, index));
  drafter.finish();
  return [...joinLateTitles(drafter.drafts, lines), ...drafter.asides];
}
