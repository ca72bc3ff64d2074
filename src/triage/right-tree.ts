import type { Crash } from "../contract/crash.js";
import type { Triage } from "../contract/operations/crash.js";
import type { Scope } from "../contract/scope.js";
import type { Context } from "../evidence/context.js";
import type { Snapshot } from "../evidence/snapshot.js";
import { isKernelTree } from "./foreign-modules.js";
import { builtCommit, findNamedRevision, type Reported } from "./named-revision.js";

/** Linux tags 6.1.0 as v6.1, and 6.1.0-rc3 as v6.1-rc3. */
const asTagged = (version: string): string => version.replace(/^(2\.\d\.\d+|\d+\.\d+)\.0(?=-|$)/, "$1");
const seriesOf = (version: string): string | undefined => /^(?:2\.\d\.\d+|\d+\.\d+)/.exec(version)?.[0];

/** The revision that was asked for; else the indexed one that the report names; else the default. */
export async function chooseSnapshot(
  context: Context,
  scope: Scope,
  reported: Reported,
  notes: string[],
): Promise<Snapshot> {
  if (scope.rev !== undefined) return context.snapshot(scope);
  const index = await context.open(scope.repo);
  const newest = index.names.revisions.find(({ fileCount }) => fileCount !== null);
  const named = newest && findNamedRevision(index, reported, isKernelTree(index.snapshotOf(newest)), notes);
  return named ? index.snapshotOf(named) : context.snapshot(scope);
}

/** A kernel tree's version, from the head of its Makefile. */
function versionOf(snapshot: Snapshot): string | null {
  const makefile = snapshot.code.file("Makefile");
  if (!makefile || !isKernelTree(snapshot)) return null;
  const head = snapshot.code.lines(makefile, 1, 12).join("\n");
  const field = (name: string): string => new RegExp(`^${name} *= *(\\S*)`, "m").exec(head)?.[1] ?? "";
  const numbers = ["VERSION", "PATCHLEVEL", "SUBLEVEL"].map(field);
  const extra = /^(?:\.\d+|-rc\d+)/.exec(field("EXTRAVERSION"))?.[0] ?? "";
  return numbers.every(Boolean) ? asTagged(numbers.join(".") + extra) : null;
}

export function compareTrees(snapshot: Snapshot, crash: Crash, notes: string[]): Triage["tree"] {
  const revision = versionOf(snapshot);
  const report = crash.version && asTagged(crash.version);
  if (!revision || !report || !crash.version) return { match: "unknown", report, revision };

  const hash = builtCommit(crash.release);
  if (hash && snapshot.revision.sha.startsWith(hash)) return { match: "same", report, revision };
  if (crash.version === seriesOf(crash.version) && crash.version === seriesOf(revision)) {
    notes.push(
      `${crash.release} is a distribution's kernel of the ${report} series; the report does not say which release.`,
    );
    return { match: "unknown", report, revision };
  }
  if (report !== revision) {
    const wanted = `faultline index ${snapshot.index.location.name} --rev v${report}`;
    notes.push(
      `The report is from ${report} and this revision is ${revision}, so lines and commits may be wrong. Run \`${wanted}\`.`,
    );
    return { match: "different", report, revision };
  }
  if (hash)
    notes.push(`The kernel was built from commit ${hash}, which has this revision's version but is another commit.`);
  return { match: hash ? "unknown" : "same", report, revision };
}
