import type { Citation } from "../contract/operations/research.js";
import type { FileChange } from "./changes.js";
import { orAbsent, type Revision } from "./revision.js";

const LINE = String.raw`(?<![\w./+-])(?<path>[\w./+-]{0,300}(?:\.[A-Za-z]\w{0,7}|Kconfig|Makefile|Kbuild))(?<!\.(?:com|org|net|io)):(?<first>\d{1,9})(?:[-–](?<last>\d{1,9}))?\b`;
const AFTER_COMMIT_WORD = String.raw`(?<=\b(?:commits?|fixes|reverts?|sha)\b\W{1,3})`;
/** A hash needs a digit and a letter, unless a word such as "commit" precedes it. It may end a range, as in A..B. */
const HASH = String.raw`(?<![\w-]|(?<!\.)\.)(?:${AFTER_COMMIT_WORD}(?<vouched>)|(?=[a-f]*\d)(?=\d*[a-f]))(?<sha>[0-9a-f]{7,64})(?![\w-])`;
/** The kernel's way to name a commit is `1a2b3c4d5e6f ("its subject")`. */
const SUBJECT = String.raw`\(["“](?<subject>(?:[^\n]|\n(?!\n)){0,300}?)["”]\)`;
/**
 * Text in other quotation marks may be a passage of the message instead. It must not match over a hash, which has to be
 * checked as a citation of its own.
 */
const PASSAGE = String.raw`(?:(?![0-9a-f]{7})[^"”\n]){1,300}?`;
const QUOTE = String.raw`(?<quote>["“]${PASSAGE}["”]|\('${PASSAGE}'\))`;
const CITATION = new RegExp(`${LINE}|${HASH}(?:(?<gap>[^\\w\\s.]{0,3}\\s+)(?:${SUBJECT}|${QUOTE}))?`, "gi");

interface Checked {
  citation: Citation;
  /** The text that replaces the citation. */
  replacement: string;
}

export interface Sources {
  /** Files that a bare name such as `pipe.c` may mean. */
  files: string[];
  /** The crash report or the question. A hex number that occurs in it is an address or a value, not a commit. */
  given: string;
}

/** The one file with this name: among those that were read, or else in the tree. */
async function fileMeant(revision: Revision, written: string, read: string[]): Promise<string | undefined> {
  const namesakes = read.filter((file) => file === written || file.endsWith(`/${written}`));
  if (namesakes.length > 0) return namesakes.length === 1 ? namesakes[0] : undefined;
  if (await orAbsent(revision.query("lines", { path: written, limit: 1 }))) return written;
  const firstExcept = async (...excluded: string[]): Promise<string | undefined> =>
    (await revision.query("grep", { pattern: "^", path: [`**/${written}`, ...excluded], limit: 1 })).results[0]?.path;
  const found = await firstExcept();
  return found && !(await firstExcept(`!${found}`)) ? found : undefined;
}

/** Whether a word that looks like a hash is an address, a value from the report, or a name such as `ed25519`. */
async function meansSomethingElse(revision: Revision, word: string, given: string): Promise<boolean> {
  if (given.includes(word) || /^(ffff|0000|dead)/i.test(word)) return true;
  const pattern = String.raw`(\b|_)${word}(\b|_)`;
  return Boolean((await orAbsent(revision.query("grep", { pattern, ignoreCase: true, limit: 1 })))?.results.length);
}

async function checkCommit(revision: Revision, match: RegExpExecArray, given: string): Promise<Checked | undefined> {
  const { sha = "", vouched, gap, subject, quote } = match.groups ?? {};
  const found = await revision.findCommit(sha.toLowerCase());
  const citation = { text: sha, exists: found !== undefined };
  if (found) {
    const passage = quote?.replace(/^\(?.|.\)?$/g, "") ?? "";
    const stands = subject === undefined && found.message.replace(/\s+/g, " ").includes(passage);
    // A real hash with a made-up subject would mislead too, so the real subject is substituted.
    return { citation, replacement: stands ? match[0] : `${sha}${gap}("${found.subject}")` };
  }
  if ((vouched ?? subject) === undefined && (await meansSomethingElse(revision, sha, given))) return undefined;
  return { citation, replacement: `[no such commit]${gap?.trim() ?? ""}` };
}

async function checkLine(revision: Revision, match: RegExpExecArray, files: string[]): Promise<Checked> {
  const { path: written = "", first, last } = match.groups ?? {};
  const path = (await fileMeant(revision, written, files)) ?? written;
  const [start, end] = [Number(first), Number(last ?? first)];
  const found =
    start >= 1 && start <= end ? await orAbsent(revision.query("lines", { path, start: end, end })) : undefined;
  const exists = found?.results[0]?.line === end;
  const text = exists ? path + match[0].slice(written.length) : match[0];
  return { citation: { text, exists }, replacement: exists ? text : "[no such line]" };
}

/** Checks each `path:line` and commit hash in a model's text against the revision, and takes out those that are not there. */
export async function checkCitations(
  revision: Revision,
  text: string,
  { files, given }: Sources,
): Promise<{ text: string; citations: Citation[] }> {
  const found = new Map<string, Checked | undefined>();
  for (const match of text.matchAll(CITATION)) {
    if (found.get(match[0])) continue;
    found.set(
      match[0],
      await (match.groups?.sha ? checkCommit(revision, match, given) : checkLine(revision, match, files)),
    );
  }
  const citations = [...found.values()].flatMap((checked) => checked?.citation ?? []);
  return {
    text: text.replace(CITATION, (written) => found.get(written)?.replacement ?? written),
    citations: [...new Map(citations.map((citation) => [citation.text, citation])).values()],
  };
}

/** The commits that new comments or strings in the code name, and that do not exist. */
export async function inventedInCode(revision: Revision, changes: FileChange[]): Promise<string[]> {
  const added = changes.flatMap(({ before, after }) => {
    const known = new Set(before?.split("\n"));
    return after?.split("\n").filter((line) => !known.has(line)) ?? [];
  });
  const invented: string[] = [];
  // Code is full of numbers, so only what is said to be a commit counts.
  for (const match of added.join("\n").matchAll(CITATION)) {
    if ((match.groups?.vouched ?? match.groups?.subject) === undefined) continue;
    const checked = await checkCommit(revision, match, "");
    if (checked?.citation.exists === false) invented.push(checked.citation.text);
  }
  return invented;
}

export function missingFrom(citations: Citation[]): string[] {
  return citations.filter(({ exists }) => !exists).map(({ text }) => text);
}
