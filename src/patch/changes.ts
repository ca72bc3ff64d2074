import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { CallerError } from "../contract/errors.js";
import { readTreeFile } from "../data/git/tree-files.js";
import { isSource } from "../lab/review/policy.js";
import { type Bytes, textOf } from "../parse/diff/bytes.js";
import { filePatches } from "../parse/diff/parse-diff.js";
import { LITERAL, withoutComments } from "../parse/source/comments.js";
import { gitOnFiles, withFiles } from "./scratch-files.js";

/** A file before and after a patch; null where it does not exist. */
export interface FileChange {
  path: string;
  before: Bytes | null;
  after: Bytes | null;
  executable: boolean;
}

/** The changes as git prints them. */
export function diffOf(changes: FileChange[]): Promise<Bytes> {
  const files = changes.flatMap(({ path, before, after, executable }) => [
    ...(before === null ? [] : [{ path: `a/${path}`, bytes: before, executable }]),
    ...(after === null ? [] : [{ path: `b/${path}`, bytes: after, executable }]),
  ]);
  return withFiles(files, async (folder) => {
    for (const side of ["a", "b"]) await mkdir(join(folder, side), { recursive: true });
    const diff = await gitOnFiles(folder, ["diff", "--no-index", "--no-prefix", "--no-renames", "a", "b"]);
    // For an added or deleted file, git prints the same prefix twice, so restore a/ and b/.
    return diff.replace(/^diff --git ([ab])\/(.+) \1\/\2$/gm, "diff --git a/$2 b/$2");
  });
}

export const pathsOf = (diff: Bytes): string[] => filePatches(textOf(diff)).map(({ path }) => path);

/** What a diff that `diffOf` wrote does to the files of a commit. */
export function changesOf(diff: Bytes, repository: string, commit: string): Promise<FileChange[]> {
  const paths = pathsOf(diff);
  const changes = filePatches(diff).map(async ({ apply }, index) => {
    const path = paths[index] ?? "";
    const file = await readTreeFile(repository, commit, path);
    const after = apply(file?.bytes ?? "");
    if (after !== undefined) return { path, before: file?.bytes ?? null, after, executable: file?.executable ?? false };
    throw new CallerError("bad-input", `The saved edits do not fit ${path}.`, "Undo them.");
  });
  return Promise.all(changes);
}

const LITERAL_OR_SPACE = new RegExp(String.raw`${LITERAL}|\s+`, "g");

/** Source without its comments and layout. Preprocessor lines keep their line breaks. */
export function essenceOf(path: string, text: string | null): string | null {
  if (text === null || !isSource(path)) return text;
  const bare = withoutComments(text).replace(LITERAL_OR_SPACE, (token) =>
    /^["']/.test(token) ? token : /\n/.test(token) ? "\n" : " ",
  );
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
