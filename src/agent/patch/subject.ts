import { checkCitations } from "../citations.js";
import type { Run } from "../run.js";

const PREFIX = /^(?!Revert|Merge)((?:\[[^\]]{1,30}\] ?:?|[\w./-]{1,30}:) )+/;

/** The prefixes of a file's recent subjects, the commonest first. */
export async function prefixesOf(run: Run, path: string): Promise<string[]> {
  const { results } = await run.query("commits", { pattern: ".", in: "message", path: [path], limit: 20 });
  const prefixes = results.flatMap(({ subject }) => PREFIX.exec(subject)?.[0] ?? []);
  const count = (prefix: string): number => prefixes.filter((other) => other === prefix).length;
  // `git am` strips what is in brackets.
  return [...new Set(prefixes)].filter((prefix) => !prefix.startsWith("[")).sort((a, b) => count(b) - count(a));
}

/** One line, checked, with the subsystem's prefix if the model left that out. */
export async function styledSubject(run: Run, written: string, path: string): Promise<string> {
  const subject = written.replace(/[\s\p{Cc}]+/gu, " ").replace(/^ ?(\[[^\]]*\] ?)*|[. ]+$/g, "");
  const [prefix = ""] = PREFIX.test(subject) ? [] : await prefixesOf(run, path);
  return (await checkCitations(run, prefix + subject, { files: [path], given: "" })).text;
}
