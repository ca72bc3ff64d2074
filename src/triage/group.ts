import { type Crash, MAX_REPORT_BYTES } from "../contract/crash.js";
import { CallerError } from "../contract/errors.js";
import { splitLogs } from "../contract/named-logs.js";
import type { CrashGroup } from "../contract/operations/group.js";
import type { Scope } from "../contract/scope.js";
import { filesBelow } from "../data/files-below.js";
import { readText } from "../data/read-text.js";
import type { Context, Handler } from "../evidence/context.js";
import type { Snapshot } from "../evidence/snapshot.js";
import { isAftermath } from "../parse/report/follows.js";
import { readReport } from "../parse/report/parse-report.js";
import { compareVersions } from "../parse/report/versions.js";
import { isKernelTree } from "./foreign-modules.js";
import { findHeldFixes, quotesCrash } from "./held-fixes.js";
import { findLaterFixes } from "./later-fixes.js";
import { rankSuspects } from "./rank-suspects.js";
import { bugKeys } from "./signature.js";

/** Fixes are looked up for only this many bugs, since each needs a triage. */
const MOST_LOOKED_UP = 200;
const MOST_NAMED = 10;

/** The crashes that share a key, directly or through other crashes. Only the first of each title is kept whole. */
interface Bug {
  keys: string[];
  titles: Map<string, { crash: Crash; example: CrashGroup["example"]; count: number }>;
  sources: Set<string>;
  versions: Set<string>;
}

class Bugs {
  private readonly byKey = new Map<string, Bug>();

  add(crash: Crash, example: CrashGroup["example"]): void {
    const keys = bugKeys(crash);
    const fresh: Bug = {
      keys,
      titles: new Map([[crash.title, { crash, example, count: 1 }]]),
      sources: new Set([example.source]),
      versions: new Set(crash.version ? [crash.version] : []),
    };
    const known = [...new Set(keys.flatMap((key) => this.byKey.get(key) ?? []))].sort(
      (a, b) => b.sources.size - a.sources.size,
    );
    const [bug = fresh, ...others] = [...known, fresh];
    for (const other of others) {
      for (const [title, seen] of other.titles) {
        const same = bug.titles.get(title);
        bug.titles.set(title, { ...(same ?? seen), count: seen.count + (same?.count ?? 0) });
      }
      for (const each of other.sources) bug.sources.add(each);
      for (const version of other.versions) bug.versions.add(version);
    }
    for (const key of others.length > 0 ? others.flatMap((other) => other.keys) : keys) {
      if (others.length > 0 && this.byKey.get(key) !== bug) bug.keys.push(key);
      this.byKey.set(key, bug);
    }
  }

  all(): Bug[] {
    return [...new Set(this.byKey.values())];
  }
}

async function logsBelow(path: string): Promise<string[]> {
  const files = await filesBelow(path);
  if (files) return files;
  throw new CallerError("not-found", `${path} does not exist.`, "Give logs, or folders of them.");
}

/** Whether a bug has a fix, here or later. Only a commit that quotes the crash counts, since nobody checks each row. */
function statusOf(snapshot: Snapshot, crashes: Crash[]): Pick<CrashGroup, "status" | "fix"> {
  for (const crash of crashes.slice(0, 3)) {
    const suspects = rankSuspects(snapshot, crash);
    const [held] = findHeldFixes(crash, suspects, isKernelTree(snapshot));
    const { history } = snapshot;
    const later = findLaterFixes(history, crash, suspects, { limit: 3 }).find(({ sha }) =>
      quotesCrash(history.reader.message(history.find(sha, true)), crash),
    );
    const fix = later ?? held;
    if (fix)
      return {
        status: later ? "fixed-later" : "fixed-here",
        fix: { sha: fix.sha, subject: fix.subject, date: fix.date, author: fix.author },
      };
  }
  return { status: "unknown", fix: null };
}

/** The snapshot to look for fixes in. Grouping needs no index, so a missing one is only noted, unless it was named. */
async function snapshotFor(context: Context, scope: Scope, notes: string[]): Promise<Snapshot | undefined> {
  try {
    const snapshot = await context.snapshot(scope);
    if (snapshot.hasHistory) return snapshot;
    notes.push("This revision's history is not indexed, so no fix was looked for.");
  } catch (error) {
    if (!(error instanceof CallerError) || scope.repo || scope.rev) throw error;
    notes.push(`No fix was looked for. ${error.message}`);
  }
  return undefined;
}

export const group: Handler<"group"> = async ({ path = [], report, ...scope }, context) => {
  if (path.length === 0 && report === undefined)
    throw new CallerError("bad-input", "There is nothing to group.", "Give logs, or folders of them.");
  const bugs = new Bugs();
  const [notes, empty]: [string[], string[]] = [[], []];
  let aftermaths = 0;
  function read(text: string, source: string): void {
    const { crashes, notes: ofReading } = readReport(text);
    const lines = crashes.length > 1 ? text.split("\n") : [];
    notes.push(...ofReading.map((note) => `${source}: ${note}`));
    if (crashes.length === 0) empty.push(source);
    for (const [index, crash] of crashes.entries()) {
      const before = crashes[index - 1];
      const isConsequence = before && before.title !== crash.title && isAftermath(before, crash, lines);
      if (isConsequence) aftermaths++;
      else bugs.add(crash, { source, crash: index + 1 });
    }
  }
  for (const { name, text } of report === undefined ? [] : splitLogs(report)) read(text, name);
  for (const file of new Set((await Promise.all(path.map(logsBelow))).flat())) {
    context.signal?.throwIfAborted();
    try {
      read((await readText(file, { bytes: MAX_REPORT_BYTES, remedy: "Split it." })).text, file);
    } catch (error) {
      if (!(error instanceof CallerError)) throw error;
      notes.push(error.message);
    }
  }
  if (notes.length > MOST_NAMED)
    notes.splice(
      MOST_NAMED,
      Number.POSITIVE_INFINITY,
      `${notes.length - MOST_NAMED} more notes on single logs are left out.`,
    );
  if (empty.length > 0)
    notes.push(`No crash was found in ${empty.length} of the logs: ${empty.slice(0, MOST_NAMED).join(", ")}.`);
  if (aftermaths > 0) notes.push(`Not counted, as the same task had crashed seconds before: ${aftermaths}.`);

  const snapshot = await snapshotFor(context, scope, notes);
  const rows = bugs.all().map(({ titles, sources, versions }) => {
    const commonest = [...titles.values()].sort((a, b) => b.count - a.count);
    const ordered = [...versions].sort(compareVersions);
    const [title = "", ...otherTitles] = commonest.map(({ crash }) => crash.title);
    const count = commonest.reduce((sum, each) => sum + each.count, 0);
    const row = {
      title,
      otherTitles,
      count,
      sources: [...sources].sort(),
      example: commonest[0]?.example ?? { source: "", crash: 1 },
      firstVersion: ordered[0] ?? null,
      lastVersion: ordered.at(-1) ?? null,
    };
    return { row, crashes: commonest.map(({ crash }) => crash) };
  });
  rows.sort((a, b) => b.row.count - a.row.count || a.row.title.localeCompare(b.row.title));
  if (snapshot && rows.length > MOST_LOOKED_UP)
    notes.push(`Fixes were looked for only for the ${MOST_LOOKED_UP} commonest bugs.`);
  const groups = rows.map(
    ({ row, crashes }, index): CrashGroup => ({
      ...row,
      ...(snapshot && index < MOST_LOOKED_UP ? statusOf(snapshot, crashes) : { status: "unknown", fix: null }),
    }),
  );
  return { groups, ...(snapshot ? snapshot.answer(notes) : { notes }) };
};
