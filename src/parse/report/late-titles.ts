import { type Draft, emptyDraft, hasFrames, hasSizes, hasTrace, sourceOf, tellsSource } from "./draft.js";
import type { Line } from "./prefixes.js";
import { END_OF_REPORT, LEAD_IN } from "./stack-headings.js";

/** How far below a stack its headline may be. */
const TITLE_GAP = 25;

/** Whether a draft with no stack is the headline of the stack above it. */
function isLateTitle(above: Draft, title: Draft, between: Line[]): boolean {
  const [headline] = title.headlines;
  const [last, first] = [above.lines.at(-1), title.lines[0]];
  if (!headline || !first || !hasTrace(above) || (first.caller && first.caller !== last?.caller)) return false;
  // A report with both an opening and a closing headline is complete in itself.
  if (title.headlines.slice(1).some(({ rule }) => rule.closes)) return false;
  const source = sourceOf(above);
  if ((above.fromProgram || hasSizes(above)) && !headline.rule.shared && headline.rule.source !== source) return false;

  const isSetApart = between.some(({ text }) => LEAD_IN.test(text));
  // A kernel also dumps stacks that are no crash, with ordinary output after them. So a weak headline counts only if
  // someone set it apart as a quotation.
  if (source === "kernel" && headline.rule.weak && !isSetApart) return false;

  const [site] = title.site;
  const frames = above.stacks.flatMap((stack) => [...stack.counter, ...stack.frames]);
  if (frames.some((frame) => frame.function === site?.function)) return true;
  if (above.stacks.some(({ counter }) => counter.length > 0) && (site || hasFrames(title))) return false;
  // Linux prints the headline first, so a later one in an unbroken log is the next crash's.
  const isUnbroken = !isSetApart && [first, ...between].every(({ prefixed }) => prefixed);
  const hasEnded = (first.time ?? 0) > (last?.time ?? Infinity) || END_OF_REPORT.test(last?.text ?? "");
  const comesFirst = headline.rule.dialect === "LINUX" && tellsSource(headline) && headline.rule.kind !== "panic";
  return !(isUnbroken && hasEnded && comesFirst);
}

/** Splits off the stacks that no headline accounts for: all of them, or an extra one below the crash's own. */
export function splitUntitled(draft: Draft): [titled: Draft | undefined, untitled: Draft] | undefined {
  if (draft.headlines.length === 0) return [undefined, draft];
  const stack = draft.stacks.at(-1);
  if (stack?.role !== "trace" || /[Tt]hread|NMI|stack backtrace/.test(stack.heading)) return undefined;
  const titled = { ...draft, stacks: draft.stacks.slice(0, -1), lines: draft.lines.slice(0, stack.start) };
  const untitled = {
    ...emptyDraft(),
    stacks: [stack],
    lines: draft.lines.slice(stack.start),
    fromProgram: draft.fromProgram,
  };
  const [top] = stack.frames;
  const isRepeated = titled.stacks.some(({ frames }) => frames[0]?.function === top?.function);
  return hasTrace(titled) && !isRepeated ? [titled, untitled] : undefined;
}

function entitle(untitled: Draft, title: Draft): Draft {
  const counter = title.stacks.flatMap((stack) => stack.counter);
  const stacks = untitled.stacks.map((stack, index) =>
    index === 0 && counter.length > 0 ? { ...stack, counter } : stack,
  );
  const isUsual = title.headlines.some(({ rule }) => rule.closes || rule.weak);
  const doubtedStack = isUsual ? undefined : untitled.lines.at(-1)?.number;
  return {
    ...title,
    doubtedStack,
    stacks,
    lines: [...untitled.lines, ...title.lines],
    fromProgram: untitled.fromProgram,
  };
}

/** Gives a stack the headline that was printed or quoted below it. */
export function joinLateTitles(drafts: Draft[], lines: Line[]): Draft[] {
  const places = new Map<Line | undefined, number>(lines.map((line, index) => [line, index]));
  const joined: Draft[] = [];
  for (const draft of drafts) {
    const above = joined.at(-1);
    const [from = 0, to = Infinity] = [places.get(above?.lines.at(-1)), places.get(draft.lines[0])];
    const isNear = to > from && to - from <= TITLE_GAP;
    const [titled, untitled] = (above && isNear && !hasTrace(draft) && splitUntitled(above)) || [];
    if (untitled && isLateTitle(untitled, draft, lines.slice(from + 1, to)))
      joined.splice(-1, 1, ...(titled ? [titled] : []), entitle(untitled, draft));
    else joined.push(draft);
  }
  return joined;
}
