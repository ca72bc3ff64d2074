import { join } from "node:path";
import { CallerError } from "../contract/errors.js";
import { counted } from "../contract/wording.js";
import type { WorktreeStatus } from "../data/git/status.js";
import { blobHash, findWorktreeFile, readWorktreeFile, type WorktreeFile } from "../data/git/worktree-file.js";
import { EditedCode, type EditedFacts, type EditedFile, editedFacts } from "../data/index/code/edited.js";
import { readSaved, save, worktreeCacheOf } from "../data/worktree-cache.js";
import { isBinary } from "../parse/diff/bytes.js";
import { EXTRACTOR_VERSION, languageOf } from "../parse/source/extract.js";
import { loadExtractor } from "./extractor.js";
import { Snapshot } from "./snapshot.js";

const MOST_FILES = 10_000;
const MOST_TEXT_BYTES = 256 * 2 ** 20;
const NO_FACTS = editedFacts({ definitions: [], references: [], unparsed: 0 });

export interface Overlay {
  snapshot: Snapshot;
  /** The files that differ from the revision's. */
  paths: string[];
}

interface ReadFile extends EditedFile {
  oid: string;
}

interface Known extends Overlay {
  /** The paths from the working tree's status, with their hashes. The overlay is reused while this stays the same. */
  state: string;
  files: Map<string, ReadFile>;
}

const latest = new WeakMap<Snapshot, Known>();

/** The snapshot of HEAD, with the files of the working tree in place of those that differ. */
export async function withWorktree(home: string, base: Snapshot, { top, paths }: WorktreeStatus): Promise<Overlay> {
  if (paths.length > MOST_FILES) throw tooMuch(top, counted(MOST_FILES, "file"));
  const { code, index, revision } = base;
  const found = paths.map((path) => ({ path, file: findWorktreeFile(top, path, revision.sha) }));
  const state = found.map(({ path, file }) => `${path}\0${file?.oid}`).join("\0");
  const known = latest.get(base);
  if (known?.state === state) return known;

  const differing = found.filter(({ path, file }) => file?.oid !== code.file(path)?.oid);
  const files = new Map<string, ReadFile>();
  const fresh: ReadFile[] = [];
  let bytes = 0;
  for (const { path, file } of differing) {
    const kept = known?.files.get(path);
    const read = file && (kept?.oid === file.oid ? kept : readText(top, file, revision.sha));
    if (!read) continue;
    bytes += read.text.length;
    if (bytes > MOST_TEXT_BYTES) throw tooMuch(top, `${MOST_TEXT_BYTES / 2 ** 20} MiB of text`);
    files.set(path, read);
    if (read !== kept) fresh.push(read);
  }
  await addFacts(join(worktreeCacheOf(home, top), "facts"), fresh, [...files.values()]);

  const changed = differing.map(({ path }) => path).sort();
  const deleted = changed.filter((path) => !files.has(path));
  const snapshot =
    changed.length > 0 ? new Snapshot(index, revision, new EditedCode(code, [...files.values()], deleted)) : base;
  latest.set(base, { snapshot, paths: changed, state, files });
  return { snapshot, paths: changed };
}

function readText(top: string, { path, oid }: WorktreeFile, commit: string): ReadFile | undefined {
  if (!oid) return { path, oid, language: "too-large", text: "", ...NO_FACTS };
  const content = readWorktreeFile(top, path);
  if (!content) return undefined;
  const text = isBinary(content) ? "" : content.toString();
  // Hash what was read: the file may have changed since it was first hashed, and its facts are cached by hash.
  return { path, oid: blobHash(content, commit), language: languageOf(path), text, ...NO_FACTS };
}

/**
 * Adds the parsed definitions and references to each fresh file. They are cached on disk, since loading the parser
 * takes longer than a whole command.
 */
async function addFacts(folder: string, fresh: ReadFile[], all: ReadFile[]): Promise<void> {
  const keyOf = ({ oid, language }: ReadFile): string => `${oid}-${language}-${EXTRACTOR_VERSION}`;
  const parsed = new Map<string, string>();
  for (const file of fresh.filter(({ text, language }) => text && language !== "text")) {
    const saved = readSaved(folder, keyOf(file));
    const facts: EditedFacts = saved
      ? JSON.parse(saved)
      : editedFacts((await loadExtractor())(file.text, languageOf(file.path)));
    if (!saved) parsed.set(keyOf(file), JSON.stringify(facts));
    Object.assign(file, facts);
  }
  if (parsed.size > 0) save(folder, parsed, new Set(all.map(keyOf)));
}

function tooMuch(top: string, limit: string): CallerError {
  const remedy = "Commit them and run `faultline index`, or name the build's output in .gitignore.";
  return new CallerError("too-large", `More than ${limit} in ${top} are uncommitted or untracked.`, remedy);
}
