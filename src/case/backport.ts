import type { ShownConflict } from "../contract/operations/backport.js";
import type { Triage } from "../contract/operations/crash.js";
import { readCommitText } from "../data/git/commit-text.js";
import { isSource } from "../lab/review/policy.js";
import { textOf } from "../parse/diff/bytes.js";
import type { Unresolved } from "../patch/backport/series.js";
import type { Entry, Store } from "../patch/backport/store.js";
import { type Edits, Tree } from "../patch/backport/tree.js";
import { fileChangesOf, writeDiff } from "../patch/backport/write-diff.js";
import { diffOf } from "../patch/changes.js";
import type { Case } from "./case.js";
import { takePatch } from "./edit.js";
import { abridge, quoted } from "./prompts.js";

const CHARACTERS = { message: 4000, diff: 24_000, conflicts: 20_000, cause: 3000 };
const CAUSES_SHOWN = 6;

/**
 * A placeholder triage for a backport's case, with only a title and the conflicting files. Every case needs a triage,
 * and a backport has no crash report.
 */
export function triageOfBackport(
  title: string,
  scope: { repo: string; commit: string },
  conflicts: ShownConflict[],
): Triage {
  const unknown = { function: null, release: null, version: null, architecture: null, taint: null, task: null };
  const empty = { frames: [], stacks: [], modules: [], firstLine: 0, lastLine: 0, text: "" };
  const paths = [...new Set(conflicts.map(({ path }) => path))];
  return {
    crash: { kind: "unknown", source: "program", title, headline: title, ...unknown, ...empty },
    files: paths.map((path) => ({ path, score: 1 / paths.length, reasons: ["the backport conflicts here"] })),
    ...{ crashes: [], functions: [], commits: [], laterFixes: [], heldFixes: [], similarCrashes: [] },
    ...{ missingFrames: [], maintainers: [], thin: false, notes: [], ...scope },
    tree: { match: "unknown", report: null, revision: null },
  };
}

const sourcesOf = (edits: Edits): Edits => new Map([...edits].filter(([path]) => isSource(path)));

/** Starts the case's edits with the series' earlier patches, and with those hunks of the commit that applied. */
export async function placeInCase(current: Case, { sha, tree, carried }: Unresolved): Promise<void> {
  const changes = await fileChangesOf(new Tree(tree.store, tree.commit), sourcesOf(tree.with(carried.edits).edits));
  current.saved.append({ type: "reset" });
  takePatch(current, await diffOf(changes), `the hunks of ${sha.slice(0, 12)} that fit`);
}

/** The backport as the case has it now: its sources from the case's edits, and its other files as they were merged. */
export async function editsOfCase(current: Case, { tree, carried }: Unresolved): Promise<Edits> {
  const placed = tree.with(carried.edits);
  const changes = await current.changes();
  const edits = new Map<string, Entry | undefined>(carried.edits);
  for (const path of new Set([...sourcesOf(placed.edits).keys(), ...changes.map((change) => change.path)])) {
    const change = changes.find((other) => other.path === path);
    const bytes = change ? change.after : ((await tree.store.read(tree.commit, path))?.bytes ?? null);
    const entry = bytes === null ? undefined : { mode: (await placed.read(path))?.mode ?? "100644", bytes };
    const old = await tree.read(path);
    if (entry?.bytes === old?.bytes && entry?.mode === old?.mode) edits.delete(path);
    else edits.set(path, entry);
  }
  return edits;
}

function diffOfCommit(store: Store, sha: string, context: number, paths: string[] = []): Promise<string> {
  return store.git("diff-tree", "-r", "-p", "-M", `-U${context}`, `${sha}^`, sha, "--", ...paths);
}

/** The model's opening message: the commit, its hunks that already applied, the conflicts and their causes. */
export async function backportBriefing({ sha, tree, carried, conflicts }: Unresolved): Promise<string> {
  const { store } = tree;
  const { subject, body } = await readCommitText(store.repository, sha);
  const described = conflicts.map(({ path, line, definition, reason, text }) =>
    `${path}${line ? `, near line ${line}` : ""}${definition ? `, in ${definition}` : ""}: ${reason}\n${text}`.trimEnd(),
  );
  const causes = new Map(
    conflicts.flatMap(({ path, causes: listed }) => listed.map((cause) => [cause.sha, { ...cause, path }])),
  );
  const explained = [...causes.values()].slice(0, CAUSES_SHOWN).map(async (cause) => {
    const heading = `Only ${cause.side === "branch" ? "the branch" : "upstream"} has ${cause.sha.slice(0, 12)} ("${cause.subject}")`;
    return `${heading}\n${abridge(await diffOfCommit(store, cause.sha, 1, [cause.path]).catch(() => ""), CHARACTERS.cause)}`;
  });
  const placed = carried.edits.size > 0 ? textOf(await writeDiff(tree, carried.edits)) : "Nothing.";
  return [
    quoted("upstream-commit", `${sha}\n${subject}\n\n${abridge(body, CHARACTERS.message)}`),
    quoted("upstream-diff", abridge(await diffOfCommit(store, sha, 6), CHARACTERS.diff)),
    quoted("already-placed", [...carried.adaptations, abridge(placed, CHARACTERS.diff)].join("\n")),
    quoted("conflicts", abridge(described.join("\n\n"), CHARACTERS.conflicts)),
    quoted("causes", (await Promise.all(explained)).join("\n\n")),
  ]
    .filter(Boolean)
    .join("\n\n");
}
