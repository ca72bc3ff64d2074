export const amount = (value: number): string => value.toLocaleString("en");

/** "1 file", "2,000 files". */
export const counted = (count: number, noun: string): string => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An ISO 8601 time, to the minute. */
export const minuteOf = (time: string): string => time.slice(0, 16).replace("T", " ");

/** The first three of a list, and how many more it has. */
export function firstFew(items: string[]): string {
  return items.slice(0, 3).join(", ") + (items.length > 3 ? ` and ${items.length - 3} more` : "");
}

/** A chance as a percentage. It stops at 99, since no ranking is certain. */
export const wholePercent = (chance: number): string => `${Math.min(99, Math.round(100 * chance))}%`;

/** The last lines of a text, after a line that says how many came before them. */
export function endOf(text: string, count: number): string {
  const lines = text.trimEnd().split("\n");
  const cut = lines.length - count;
  return (cut > 0 ? [`[${counted(cut, "line")} cut]`, ...lines.slice(cut)] : lines).join("\n");
}
