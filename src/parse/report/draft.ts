import type { Crash } from "../../contract/crash.js";
import type { ReadFrame } from "./frames.js";
import type { Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import type { HeadingRule } from "./stack-headings.js";

export interface DraftStack {
  role: HeadingRule["role"];
  heading: string;
  rule?: HeadingRule;
  /** With the nameless ones. */
  frames: ReadFrame[];
  /** From the register dump before it: the running function, after those inlined into it. */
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
  /** Whether any frame was numbered or valgrind's, which a kernel's never are. */
  fromProgram: boolean;
  /** A panic that only ends the crash before it, and is not listed. */
  isAftermath: boolean;
  /** Whether such a panic followed, which shows a crash even if its headline was lost. */
  causedPanic?: boolean;
  /** The line of such a panic, if its message does not say that it came of the crash. */
  doubtedPanic?: number;
  /** The last line of its stack, if that lay above a headline which is printed first. */
  doubtedStack?: number | undefined;
}

export const emptyDraft = (isAftermath = false): Draft => {
  return { headlines: [], site: [], stacks: [], lines: [], fromProgram: false, isAftermath };
};

export const hasTrace = (draft: Draft): boolean => draft.stacks.some(({ frames }) => frames.length > 1);
export const hasFrames = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames, counter }) => frames.length + counter.length > 0);

/** Only a kernel prints the sizes of functions. */
export const hasSizes = ({ stacks }: Draft): boolean =>
  stacks.some(({ frames }) => frames.some(({ size }) => size !== undefined));

/** Whether a headline tells a kernel from a program. */
export const tellsSource = ({ rule }: Headline): boolean => !rule.weak && !rule.shared;

/** Kernels and programs word their own checks alike, so after such a headline the frames decide. */
export function sourceOf(draft: Draft): Crash["source"] {
  const { headlines, fromProgram } = draft;
  const sure = headlines.find(tellsSource);
  if (sure) return sure.rule.source;
  if (fromProgram) return "program";
  return hasSizes(draft) ? "kernel" : (headlines[0]?.rule.source ?? "kernel");
}
