import type { BackportAnswer, BackportResult, ShownConflict } from "../../contract/operations/backport.js";
import type { Branch } from "./branch.js";
import { type Carried, carry, isOffered, obstaclesOf } from "./carry.js";
import { MOST_EXPLAINED, withCauses } from "./causes.js";
import { findPrerequisites, MOST_FILES } from "./prerequisites.js";
import { type Edits, Tree } from "./tree.js";

/** A commit that does not fit, for someone to resolve. */
export interface Unresolved {
  sha: string;
  /** The branch with the series' earlier patches applied. */
  tree: Tree;
  carried: Carried;
  conflicts: ShownConflict[];
}

/** A resolver's answer. Without `edits`, the conflict stays unresolved. */
export type Resolution = Partial<Pick<BackportResult, "adaptations" | "warnings" | "case">> & { edits?: Edits };

export interface SeriesOptions {
  withPrerequisites: boolean;
  maxPrerequisites: number;
  resolve?: ((unresolved: Unresolved) => Promise<Resolution>) | undefined;
  onCommit?: ((sha: string) => void) | undefined;
}

/** A result before its mail is written. */
export interface Step extends Omit<BackportResult, "patch"> {
  /** The branch with the patches before this one. */
  tree: Tree;
  /** Undefined if there is no patch. */
  edits: Edits | undefined;
  leftOut: string[];
}

export interface Series {
  steps: Step[];
  prerequisites: BackportAnswer["prerequisites"];
  /** The branch with all of the patches. */
  tree: Tree;
}

const PARTIAL =
  "a part of the commit changes code that the branch lacks, and was left out; check that the rest is the whole fix";

/** Carries commits over one after another, each onto the patches before it. */
export async function planSeries(branch: Branch, shas: string[], options: SeriesOptions): Promise<Series> {
  const series: Series = { steps: [], prerequisites: [], tree: new Tree(branch.store, branch.commit) };
  const applied = (): string[] => series.steps.flatMap(({ sha, edits }) => (edits ? sha : []));
  const held = await branch.held(shas);

  async function record(sha: string, fields: Pick<Step, "status"> & Partial<Step>): Promise<void> {
    const nothing = { as: null, adaptations: [], warnings: [], laterFixes: [], conflicts: [], case: null, leftOut: [] };
    series.steps.push({ ...(await branch.name(sha)), ...nothing, tree: series.tree, edits: undefined, ...fields });
    if (fields.edits) series.tree = series.tree.with(fields.edits);
  }

  /** Finds and records a commit's prerequisites, applies them if asked to, and returns the search's warnings. */
  async function seekPrerequisites(sha: string): Promise<string[]> {
    const most = options.maxPrerequisites;
    const found =
      most > 0 ? await findPrerequisites(branch, series.tree, { sha, applied: applied(), most }) : undefined;
    const failure = `no set of up to ${most} commits of up to ${MOST_FILES} files each was found that makes it fit`;
    if (!found) return most > 0 ? [failure] : [];
    for (const needed of found.shas) {
      if (!series.prerequisites.some((other) => other.sha === needed))
        series.prerequisites.push({ ...(await branch.name(needed)), for: sha });
      if (options.withPrerequisites) await add(needed);
    }
    return found.isSmallest
      ? []
      : ["none of its prerequisites can be left out, but the search ended before it could rule out a smaller set"];
  }

  async function add(sha: string): Promise<void> {
    options.onCommit?.(sha);
    // A commit that conflicted earlier may come again, as a prerequisite that now fits.
    series.steps = series.steps.filter((step) => step.sha !== sha);
    const attempt = async (): Promise<Carried> => carry(series.tree, await branch.parentOf(sha), sha);
    let carried = await attempt();
    const before = series.tree;
    const searchWarnings = obstaclesOf(carried).length > 0 ? await seekPrerequisites(sha) : [];
    if (series.tree !== before) carried = await attempt();

    const { edits, adaptations, leftOut } = carried;
    const omissions = [
      ...(carried.isPartial ? [PARTIAL] : []),
      ...leftOut.map((path) => `its change to ${path} was left out`),
    ];
    const isFit = obstaclesOf(carried).length === 0;
    if (isFit && edits.size === 0)
      return record(sha, { status: "present", adaptations: [...adaptations, "it changes nothing here"] });
    if (isFit || (isOffered(carried) && !options.resolve)) {
      const warnings = [
        ...carried.misfits.map(({ path, message }) => `${path}: ${message}`),
        ...omissions,
        ...searchWarnings,
      ];
      return record(sha, {
        status: adaptations.length > 0 ? "adapted" : "clean",
        edits,
        adaptations,
        warnings,
        leftOut,
      });
    }

    const conflicts = await withCauses(branch, series.tree, { sha, applied: applied() }, obstaclesOf(carried));
    if (conflicts.length > MOST_EXPLAINED)
      searchWarnings.push(`causes are given for its first ${MOST_EXPLAINED} conflicts`);
    const { warnings = [], ...resolution } =
      (await options.resolve?.({ sha, tree: series.tree, carried, conflicts })) ?? {};
    if (resolution.edits)
      return record(sha, { status: "adapted", ...resolution, warnings: [...warnings, ...omissions], leftOut });
    return record(sha, { status: "conflict", ...resolution, conflicts, warnings: [...warnings, ...searchWarnings] });
  }

  /**
   * Whether the branch already has a commit. Its lines may be gone after the series' earlier patches, as when a commit
   * and its revert are both given.
   */
  async function isPresent(sha: string): Promise<boolean> {
    if (held.get(sha) !== null || series.tree.edits.size === 0) return held.has(sha);
    const parent = await branch.parentOf(sha);
    const changed = await branch.store.changedFiles(parent, sha);
    if (!changed.some(({ path, oldPath }) => series.tree.edits.has(path) || series.tree.edits.has(oldPath)))
      return true;
    const { conflicts, edits } = await carry(series.tree, parent, sha);
    const alone = await carry(new Tree(branch.store, branch.commit), parent, sha);
    return conflicts.length > 0 || edits.size === 0 || (alone.conflicts.length === 0 && alone.edits.size > 0);
  }

  for (const sha of await branch.inOrder(shas)) {
    if (await isPresent(sha)) await record(sha, { status: "present", as: held.get(sha) ?? null });
    else if (!applied().includes(sha)) await add(sha);
  }
  if (options.withPrerequisites) return series;
  // Prerequisites were found per commit, and a later commit's may be older, so sort them all into history order.
  const order = await branch.inOrder(series.prerequisites.map(({ sha }) => sha));
  series.prerequisites.sort((a, b) => order.indexOf(a.sha) - order.indexOf(b.sha));
  return series;
}
