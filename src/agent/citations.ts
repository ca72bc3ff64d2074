import { CallerError } from "../contract/errors.js";
import type { Citation } from "../contract/operations/research.js";
import type { Run } from "./run.js";

const LINE = String.raw`(?<![\w./+-])(?<path>[\w./+-]{0,300}(?:\.[A-Za-z]\w{0,7}|Kconfig|Makefile|Kbuild)):(?<first>\d{1,9})(?:[-–](?<last>\d{1,9}))?\b`;
/** A hash has a digit, and a letter unless the word "commit" vouches for it. */
const HASH = String.raw`(?<![\w.-])(?<sha>(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}|(?<=[Cc]ommit \W?)[0-9a-f]{7,64})(?![\w-])`;
const CITATION = new RegExp(`${LINE}|${HASH}`, "g");

export interface Sources {
  /** Files that a bare name such as `pipe.c` may mean. */
  files: string[];
  /** The crash or the question: a number that it holds is an address or a value, and no citation. */
  given: string;
}

async function orAbsent<Value>(lookup: Promise<Value>): Promise<Value | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof CallerError) return undefined;
    throw error;
  }
}

/** The one file with this name: among those that were read, or else in the tree. */
async function fileMeant(run: Run, written: string, read: string[]): Promise<string | undefined> {
  const namesakes = read.filter((file) => file === written || file.endsWith(`/${written}`));
  if (namesakes.length > 0) return namesakes.length === 1 ? namesakes[0] : undefined;
  if (await orAbsent(run.query("lines", { path: written, limit: 1 }))) return written;
  const firstExcept = async (...excluded: string[]): Promise<string | undefined> =>
    (await run.query("grep", { pattern: "^", path: [`**/${written}`, ...excluded], limit: 1 })).results[0]?.path;
  const found = await firstExcept();
  return found && !(await firstExcept(`!${found}`)) ? found : undefined;
}

async function check(run: Run, match: RegExpExecArray, { files, given }: Sources): Promise<Citation | undefined> {
  const [text] = match;
  const { path: written = "", first, last, sha } = match.groups ?? {};
  if (sha) {
    const exists = (await orAbsent(run.query("show", { sha, all: run.settings.laterFixes, limit: 1 }))) !== undefined;
    const address = given.includes(sha) || /^(ffff|0000|dead)/.test(sha);
    return exists || !address ? { text, exists } : undefined;
  }
  const path = (await fileMeant(run, written, files)) ?? written;
  const [start, end] = [Number(first), Number(last ?? first)];
  const found = start >= 1 && start <= end ? await orAbsent(run.query("lines", { path, start: end, end })) : undefined;
  const exists = found?.results[0]?.line === end;
  return { text: exists ? path + text.slice(written.length) : text, exists };
}

/** Checks each `path:line` and commit hash in a model's text against the revision, and takes out those that are not there. */
export async function checkCitations(
  run: Run,
  text: string,
  sources: Sources,
): Promise<{ text: string; citations: Citation[] }> {
  const found = new Map<string, Citation | undefined>();
  for (const match of text.matchAll(CITATION)) {
    if (!found.has(match[0])) found.set(match[0], await check(run, match, sources));
  }
  const checked = text.replace(CITATION, (written) => {
    const citation = found.get(written);
    if (!citation || citation.exists) return citation?.text ?? written;
    return written.includes(":") ? "[no such line]" : "[no such commit]";
  });
  return { text: checked, citations: [...found.values()].flatMap((citation) => citation ?? []) };
}

export function missingFrom(citations: Citation[]): string[] {
  return citations.filter(({ exists }) => !exists).map(({ text }) => text);
}
