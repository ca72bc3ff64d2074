import type { CaseOutput } from "../contract/cases.js";
import { CallerError } from "../contract/errors.js";
import type { Edit } from "../contract/operations/case.js";
import { entryType, readTreeFile } from "../data/git/tree-files.js";
import { isPlainPath, isSource } from "../lab/review/policy.js";
import { type Bytes, bytesOf, isText, portablePatch, textOf } from "../parse/diff/bytes.js";
import { changesOf, diffOf, type FileChange } from "../patch/changes.js";
import { inventedInCode } from "../patch/citations.js";
import { chooseDefinition, cleanSource, replaceText, rewriteDefinition } from "../patch/edits.js";
import type { Case } from "./case.js";

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

function required<Field extends keyof Edit>(edit: Edit, field: Field): NonNullable<Edit[Field]> {
  const value = edit[field];
  if (value === undefined) throw refuse(`\`${edit.action}\` needs \`${field}\`.`, "Give it.");
  return value;
}

async function requireFreePath(current: Case, path: string): Promise<void> {
  if (!isPlainPath(path)) throw refuse(`A new file cannot be named ${path}.`, "Use letters, digits, - and _.");
  const { repository, commit } = current.clone;
  const edited = current.editedPaths();
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  for (const folder of folders) {
    const type = await entryType(repository, commit, folder);
    if (edited.includes(folder) || (type && type !== "tree"))
      throw refuse(`${folder} is a file.`, "Choose another path.");
  }
  const isTaken = !edited.includes(path) && (await entryType(repository, commit, path));
  if (isTaken || edited.some((other) => other.startsWith(`${path}/`))) {
    throw refuse(`${path} is a folder or a link.`, "Choose another path.");
  }
}

async function applied(current: Case, edit: Edit, path: string, file: Bytes | null): Promise<Bytes | null> {
  if (edit.action === "add") {
    if (file) throw refuse(`${path} exists.`, "Use `replace` or `rewrite`.");
    if (file === null) await requireFreePath(current, path);
    const text = cleanSource(required(edit, "text")).trimEnd();
    if (!text) throw refuse("The new file would be empty.", "Give it some text.");
    return bytesOf(`${text}\n`);
  }
  if (file === null)
    throw new CallerError("not-found", `There is no file ${path}.`, "Give its path from the top of the tree.");
  if (edit.action === "delete") return null;
  if (edit.action === "replace") return replaceText(file, required(edit, "old"), required(edit, "text"), edit.line);
  const name = required(edit, "name");
  const { results } = await current.query("def", { name, file: path, limit: 30 });
  return rewriteDefinition(file, chooseDefinition(results, { ...edit, path, name }), required(edit, "text"));
}

/** Applies an edit and records it. Returns the file's content before and after. */
async function change(current: Case, edit: Edit): Promise<FileChange[]> {
  const { repository, commit } = current.clone;
  const path = required(edit, "path").replace(/^(\.\/)+/, "");
  if (!isSource(path)) throw refuse(`${path} is not C, C++ or assembly.`, "Only source files may be edited in a case.");
  const changes = await current.changes();
  const original = await readTreeFile(repository, commit, path);
  const untouched = { path, before: original?.bytes ?? null, executable: original?.executable ?? false };
  const earlier = changes.find((other) => other.path === path);
  const before = earlier ? earlier.after : untouched.before;
  const made = { ...untouched, before, after: await applied(current, edit, path, before) };
  if (made.after === before) throw refuse("The edit changes nothing.", "Give another text.");
  const [invented] = await inventedInCode(current, [made]);
  if (invented) throw refuse(`The text names ${invented}, which is no commit.`, "Leave that out.");

  const diff = await diffOf([...changes.filter((other) => other !== earlier), { ...untouched, after: made.after }]);
  current.saved.append({ type: "edit", diff, summary: [edit.action, path, edit.name].filter(Boolean).join(" ") });
  return [made];
}

async function undo({ saved, clone }: Case): Promise<FileChange[]> {
  const [last, previous = ""] = saved.diffs().reverse();
  if (last === undefined) throw refuse("There is no edit to undo.", "Make one first.");
  saved.append({ type: "undo" });
  // The edit being undone may itself be one that does not apply, so that failure is ignored.
  const undone = await changesOf(last, clone.repository, clone.commit).catch(() => []);
  const restored = await changesOf(previous, clone.repository, clone.commit);
  const files = new Map([...undone, ...restored].map((file) => [file.path, file]));
  return [...files.values()].map((file) => {
    const within = (changes: FileChange[]): Bytes | null =>
      (changes.find(({ path }) => path === file.path) ?? { after: file.before }).after;
    return { ...file, before: within(undone), after: within(restored) };
  });
}

export async function editCase(current: Case, edit: Edit): Promise<CaseOutput<"case-edit">> {
  const made = await current.saved.holdingEdits(() => (edit.action === "undo" ? undo(current) : change(current, edit)));
  return { diff: textOf(await diffOf(made)), ...current.answer() };
}

/** Puts a whole patch in place of the case's edits. */
export function takePatch({ saved }: Case, diff: Bytes, summary: string): void {
  if (saved.diff() !== diff) saved.append({ type: "edit", diff, summary });
}

export async function diffCase(current: Case): Promise<CaseOutput<"case-diff">> {
  const diff = current.saved.diff();
  const lossy = "Bytes that are not UTF-8 are shown as \ufffd. The case's mail keeps them, as does `patch` in JSON.";
  return { diff: textOf(diff), patch: portablePatch(diff), ...current.answer(isText(diff) ? [] : [lossy]) };
}
