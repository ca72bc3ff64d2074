import type { Crash } from "../../contract/crash.js";
import type { ReadFrame } from "./frames.js";
import type { Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import type { HeadingRule } from "./stack-headings.js";

export interface DraftStack {
  role: HeadingRule["role"];
  heading: string;
  rule?: HeadingRule;
  /** The frames as printed, including those without a function name. */
  frames: ReadFrame[];
  /** The program counter of the register dump before the stack: any inlined frames, then the running function. */
  counter: ReadFrame[];
  link?: ReadFrame | undefined;
  /** How many of the draft's lines came before it. */
  start?: number;
}

/** The lines of one crash, sorted into headlines and stacks but not yet interpreted. */
export interface Draft {
  headlines: Headline[];
  /** The frames that the headlines name. */
  site: ReadFrame[];
  stacks: DraftStack[];
  lines: Line[];
  /** Whether any frame was in a form that no kernel prints, such as a sanitizer's or valgrind's. */
  fromProgram: boolean;
  /** Whether this is a panic that only resulted from the crash before it. It is not listed as a crash. */
  isAftermath: boolean;
  /** Whether such a panic followed, which proves a crash even if its headline was lost. */
  causedPanic?: boolean;
  /** The line number of such a panic, if its message does not say that the crash caused it. */
  doubtedPanic?: number;
  /** The last line of the stack, if it was joined to a headline below it that is normally printed above. */
  doubtedStack?: number | undefined;
}

export const emptyDraft = (isAftermath = false): Draft => {
  return { headlines: [], site: [], stacks: [], lines: [], fromProgram: false, isAftermath };
};

export const hasTrace = (draft: Draft): boolean => draft.stacks.some(({ frames }) => frames.length > 1);
export const hasFrames = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames, counter }) => frames.length + counter.length > 0);

/** Whether any frame has a function size (`+0x1c/0x40`), which only a kernel prints. */
export const hasSizes = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames }) => frames.some(({ size }) => size !== undefined));

/** Whether a headline tells a kernel from a program. */
export const tellsSource = ({ rule }: Headline): boolean => !rule.weak && !rule.shared;

/**
 * Whether a kernel or a program crashed. Both word their assertions alike, so after such a headline the frames decide.
 */
export function sourceOf(draft: Draft): Crash["source"] {
  const { headlines, fromProgram } = draft;
  const sure = headlines.find(tellsSource);
  if (sure) return sure.rule.source;
  if (fromProgram) return "program";
  return hasSizes(draft) ? "kernel" : (headlines[0]?.rule.source ?? "kernel");
}
