import { counted } from "../../contract/wording.js";

const MOST_LISTED = 10;

/** Things that looked like a crash and are not listed as one, by their first lines. */
export interface Omissions {
  stacks: number[];
  headlines: number[];
  titles: number[];
  panics: number[];
}

const WORDING: Record<keyof Omissions, [noun: string, rest: string]> = {
  stacks: ["stack", "with no headline"],
  headlines: ["line", "like a headline, but with no stack"],
  titles: ["headline", "with no stack, taken for the title of the next crash"],
  panics: ["panic", "taken for the end of the crash before"],
};

export const noOmissions = (): Omissions => ({ stacks: [], headlines: [], titles: [], panics: [] });

export function describeOmissions(omissions: Omissions): string[] {
  return (Object.keys(WORDING) as (keyof Omissions)[]).flatMap((what) => {
    const lines = omissions[what];
    const [noun, rest] = WORDING[what];
    const listed = lines.slice(0, MOST_LISTED).join(", ") + (lines.length > MOST_LISTED ? " and more" : "");
    const where = `${lines.length > 1 ? "lines" : "line"} ${listed}`;
    return lines.length > 0 ? `Not listed as a crash: ${counted(lines.length, noun)} ${rest} (${where}).` : [];
  });
}
