import { checkCitations } from "./citations.js";
import { orAbsent, type Revision } from "./revision.js";

const PREFIX = /^(?!Revert|Merge)((?:\[[^\]]{1,30}\] ?:?|[\w./-]{1,30}:) )+/;
/** A tracker's number, in the places where projects put one. */
const TICKET =
  /^[A-Z]+-\d+:? | ?\((?:[A-Z]+-|#)\d+\)| ?#\d+\b| ?\bCVE-\d+-\d+| ?\(?\b(?:[Bb]ug|[Ii]ssue|[Tt]icket) #?\d+\)?/g;

/** The prefixes of a file's recent subjects, the commonest first. None if its history is not indexed. */
export async function prefixesOf(revision: Revision, path: string): Promise<string[]> {
  const found = await orAbsent(revision.query("commits", { pattern: ".", in: "message", path: [path], limit: 20 }));
  const prefixes = (found?.results ?? []).flatMap(({ subject }) => PREFIX.exec(subject.replace(TICKET, ""))?.[0] ?? []);
  const count = (prefix: string): number => prefixes.filter((other) => other === prefix).length;
  // Leave out prefixes in brackets, which `git am` strips.
  return [...new Set(prefixes)].filter((prefix) => !prefix.startsWith("[")).sort((a, b) => count(b) - count(a));
}

/**
 * Makes a subject one line, checks its citations, and adds the subsystem's prefix if that is missing. Ticket numbers
 * that are not in the report are removed.
 */
export async function styledSubject(
  revision: Revision,
  written: string,
  path: string,
  report: string,
): Promise<string> {
  const subject = written
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/^ ?(\[[^\]]*\] ?)*|[. ]+$/g, "")
    .replace(TICKET, (ticket) => (report.includes(ticket.replace(/^[ (]+|[ ):]+$/g, "")) ? ticket : ""));
  const [prefix = ""] = PREFIX.test(subject.replace(TICKET, "")) ? [] : await prefixesOf(revision, path);
  return (await checkCitations(revision, prefix + subject, { files: [path], given: "" })).text;
}
