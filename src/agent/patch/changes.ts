import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gitFailure, NO_SETTINGS, tryGit } from "../../data/git/git.js";

/** A file before and after a patch; null where it does not exist. */
export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
  executable: boolean;
}

/** Does the work in a temporary folder that holds the files, so that nothing is written near the user's repository. */
export async function withFiles<Value>(
  files: { path: string; text: string; executable?: boolean }[],
  work: (folder: string) => Promise<Value>,
): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), "faultline-patch-"));
  try {
    for (const { path, text, executable } of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), text, { mode: executable ? 0o755 : 0o644 });
    }
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs one of git's tools for plain files, for which a difference or a conflict is an answer and no failure. */
export async function gitOnFiles(folder: string, args: string[]): Promise<string> {
  const env = { ...NO_SETTINGS, GIT_CEILING_DIRECTORIES: dirname(folder) };
  const { ok, stdout, stderr } = await tryGit(folder, args, { env });
  if (!ok && stdout.length === 0) throw gitFailure(folder, args, stderr);
  return stdout.toString();
}

/** The changes as git prints them. */
export function diffOf(changes: FileChange[], options: string[] = []): Promise<string> {
  const files = changes.flatMap(({ path, before, after, executable }) => [
    ...(before === null ? [] : [{ path: `a/${path}`, text: before, executable }]),
    ...(after === null ? [] : [{ path: `b/${path}`, text: after, executable }]),
  ]);
  return withFiles(files, async (folder) => {
    for (const side of ["a", "b"]) await mkdir(join(folder, side), { recursive: true });
    const diff = await gitOnFiles(folder, ["diff", "--no-index", "--no-prefix", "--no-renames", ...options, "a", "b"]);
    // For a file on one side only, git names that side twice.
    return diff.replace(/^diff --git ([ab])\/(.+) \1\/\2$/gm, "diff --git a/$2 b/$2");
  });
}

export const isSource = (path: string): boolean => /\.(c|h|S|cc|cpp|cxx|hh|hpp)$/.test(path);

const TOKEN = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:\/\*[\s\S]*?\*\/|\/\/[^\n]*|\s)+/g;

/** Source without its comments and layout. Lines of the preprocessor keep their ends. */
export function essenceOf(path: string, text: string | null): string | null {
  if (text === null || !isSource(path)) return text;
  const bare = text.replace(TOKEN, (token) => (/^["']/.test(token) ? token : /\n/.test(token) ? "\n" : " "));
  const lines = bare.split("\n").map((line) => (line.startsWith("#") || line.endsWith("\\") ? `\n${line}\n` : line));
  return lines
    .join(" ")
    .replace(/ *\n */g, "\n")
    .trim();
}

export function changesBehaviour({ path, before, after }: FileChange): boolean {
  const prose = /^(Documentation|docs?)\/|\.(md|rst)$|^(MAINTAINERS|CREDITS|AUTHORS|README|NEWS)$/.test(path);
  return !prose && essenceOf(path, before) !== essenceOf(path, after);
}
