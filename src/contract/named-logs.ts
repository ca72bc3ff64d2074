export interface NamedText {
  name: string;
  text: string;
}

/** The line that `tail` and `head` print above each of several files. */
const HEADING = /^==> (.+) <==\r?\n/m;

/** Several logs as one text, which `splitLogs` takes apart. */
export const joinLogs = (logs: NamedText[]): string =>
  logs.map(({ name, text }) => `==> ${name} <==\n${text}\n`).join("");

/** The logs under their headings, each with a name of its own. Text above the first heading is named `report`. */
export function splitLogs(joined: string): NamedText[] {
  const [above = "", ...parts] = joined.split(HEADING);
  if (above.trim() || parts.length === 0) parts.unshift("report", above);
  const uses = new Map<string, number>();
  const logs: NamedText[] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const [name = "", text = ""] = parts.slice(at, at + 2);
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    logs.push({ name: use > 1 ? `${name} (${use})` : name, text });
  }
  return logs;
}
