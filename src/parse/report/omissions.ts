import { counted } from "../../contract/wording.js";

const MOST_LISTED = 10;

/** The line numbers of things that looked like a crash but are not listed as one. `WORDING` describes each list. */
export interface Omissions {
  stacks: number[];
  headlines: number[];
  titles: number[];
  echoes: number[];
  panics: number[];
  entitled: number[];
  /** The first lines of crashes that include a stack which may be another crash's. */
  merged: number[];
}

const WORDING: Record<keyof Omissions, [noun: string, rest: string]> = {
  stacks: ["stack", "with no headline, at"],
  headlines: ["line", "like a headline but with no stack, at"],
  titles: ["headline", "with no stack, taken for the next crash's, at"],
  echoes: ["headline", "only repeating the title of an earlier crash, at"],
  panics: ["panic", "taken for the end of the crash before, at"],
  entitled: ["stack", "with no headline, given the one below it, ending at"],
  merged: ["stack", "with no headline, kept as another task's in the crash that starts at"],
};

export const noOmissions = (): Omissions => ({
  stacks: [],
  headlines: [],
  titles: [],
  echoes: [],
  panics: [],
  entitled: [],
  merged: [],
});

export function describeOmissions(omissions: Omissions): string[] {
  return (Object.keys(WORDING) as (keyof Omissions)[]).flatMap((what) => {
    const lines = omissions[what].toSorted((one, other) => one - other);
    const [noun, rest] = WORDING[what];
    const listed = lines.slice(0, MOST_LISTED).join(", ") + (lines.length > MOST_LISTED ? " and more" : "");
    const where = `${lines.length > 1 ? "lines" : "line"} ${listed}`;
    return lines.length > 0
      ? `Not counted as a crash of its own: ${counted(lines.length, noun)} ${rest} ${where}.`
      : [];
  });
}
