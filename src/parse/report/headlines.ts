import { LINUX } from "./headlines/linux.js";
import { ANY_KERNEL, FREEBSD, XEN, ZEPHYR, ZFS } from "./headlines/other-kernels.js";
import { PROGRAMS } from "./headlines/programs.js";
import type { HeadlineRule } from "./headlines/rule.js";

const DIALECTS = { LINUX, ZFS, XEN, FREEBSD, ZEPHYR, ANY_KERNEL, PROGRAMS };
/** The first row that matches a line is taken. `clues.ts` may then make the kind more specific. */
const RULES = Object.entries(DIALECTS).flatMap(([dialect, rows]) =>
  rows.map(([pattern, kind, title, traits]): HeadlineRule => {
    return { pattern, kind, title, dialect, source: rows === PROGRAMS ? "program" : "kernel", ...traits };
  }),
);

/** A quick test for whole logs. A headline without one of these words is still found if a stack is near it. */
export const HEADLINE_HINT = new RegExp(
  "BUG|WARN|INFO|Oops|UBSAN|Sanit|[Pp]anic|PANIC|fault|o handle|LOCKUP|rrupt|error:|ignal|ssert|ASSERT|free|detected|" +
    "refcount|nvalid|dumped|failure|\\[#\\d|Bad|leak|los[st]|uninit|unref|overflow|data race|stop reason|nobody|blocking ops|VFS: [BC]|" +
    "VERIFY|FA(?:TAL|ULT)|Fatal|Abort|EXC_|SIG|terminat|is stuck|Check failed",
);
const ANY_HEADLINE = new RegExp(RULES.map(({ pattern }) => pattern.source).join("|"));
/** A quoted string as a debugger shows it: after its address, as a variable's value, or in a line of source. */
const SHOWN_STRING = /(?:0x[0-9a-f]+ (?:<\S{1,80}> )?|\w = |[(,] ?\w+=|\w\((?:\w+,? ){0,4})"(?:[^"\\]|\\.)*/g;

export const withoutShownStrings = (text: string): string =>
  text.includes('"') ? text.replace(SHOWN_STRING, "") : text;

export interface Headline {
  rule: HeadlineRule;
  title: string;
  text: string;
  /** The part of the text that the rule matched. */
  words: string;
}

function matchRules(text: string): Headline | undefined {
  for (const rule of RULES) {
    const match = rule.pattern.exec(text);
    if (!match) continue;
    const groups = match.slice(1).filter((group) => group !== undefined);
    const title = rule.title.replace(/\$(\d)/g, (_, place: string) => groups[Number(place) - 1]?.trim() ?? "");
    return { rule, title, text: text.trim(), words: match[0] };
  }
  return undefined;
}

export function findHeadline(text: string): Headline | undefined {
  if (!ANY_HEADLINE.test(text) || /^\s*Subject:/.test(text)) return undefined;
  const isShown = text.includes('"') && !ANY_HEADLINE.test(withoutShownStrings(text));
  return isShown ? undefined : matchRules(text);
}

/** A headline in a frame's string arguments, such as the message that the allocator aborted with. */
export function findShownHeadline(text: string): Headline | undefined {
  const shown = text.includes('"') ? (text.match(SHOWN_STRING) ?? []) : [];
  const messages = shown.map((string) => string.slice(string.indexOf('"') + 1));
  // A string with `%s` is a format and not a message, so it is skipped.
  const message = messages.find((string) => !string.includes("%s") && ANY_HEADLINE.test(string));
  return message === undefined ? undefined : matchRules(message);
}
