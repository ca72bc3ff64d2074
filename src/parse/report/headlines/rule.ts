import type { Crash, CrashKind } from "../../../contract/crash.js";

interface Traits {
  /** It may be the second line about one crash, as "Oops" is after "BUG". */
  follows?: boolean;
  /** Ordinary output can look like it, so it counts only with a stack. */
  weak?: boolean;
  /** It is printed below the stack that it is about. */
  closes?: boolean;
  /** Kernels and programs of any dialect print it. */
  shared?: boolean;
}

export interface HeadlineRule extends Traits {
  pattern: RegExp;
  kind: CrashKind;
  /** syzbot's wording, without " in FUNCTION". `$1` is the pattern's group, and `{access}` is Read or Write. */
  title: string;
  source: Crash["source"];
  /** The name of the rule's table, such as LINUX or XEN. The headlines of one crash all come from one table. */
  dialect: string;
}

export type Row = [pattern: RegExp, kind: CrashKind, title: string, traits?: Traits];

export const follows: Traits = { follows: true };
export const weak: Traits = { follows: true, weak: true };
export const weakAnywhere: Traits = { ...weak, shared: true };
export const closes: Traits = { follows: true, closes: true };
