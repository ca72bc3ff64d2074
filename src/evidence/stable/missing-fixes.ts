import { CallerError } from "../../contract/errors.js";
import type { QueryInput, QueryOutput } from "../../contract/queries.js";
import { amount } from "../../contract/wording.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";
import { pathFilter } from "../search/path-filter.js";
import type { Snapshot } from "../snapshot.js";
import { Branches } from "./branches.js";
import { findMarkedFixes } from "./marked-fixes.js";
import { NEED_RANKER } from "./need-ranker.js";
import { describeMissingCode, type Held, Presence } from "./presence.js";
import { absentFixes, plainRows, type Row, rankedRows, stillAbsent } from "./rows.js";
import { UpstreamCommits } from "./upstream-commits.js";

type Input = QueryInput<"missing-fixes">;

/** The query's input, with refs and hashes resolved to commit ids. */
interface Question {
  /** The tip of the upstream branch, if one was given. */
  tip: number | undefined;
  asked: number[];
  isWanted(commit: number): boolean;
}

export const missingFixes: Handler<"missing-fixes"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const isWanted = await fileFilter(snapshot, input);
  const tip = input.upstream === undefined ? undefined : await findUpstream(snapshot, input.upstream);
  const asked = await findAsked(snapshot, input, tip);
  // One read transaction, since thousands of small reads would each take the database's lock.
  return snapshot.index.database.snapshot(() => answer(snapshot, input, { tip, asked, isWanted }));
};

function answer(snapshot: Snapshot, input: Input, { tip, asked, isWanted }: Question): QueryOutput<"missing-fixes"> {
  const { history } = snapshot;
  const { reader } = history;
  const branches = new Branches(history);
  const upstream = tip === undefined ? undefined : new UpstreamCommits(snapshot, tip);
  const notes = [...history.notes(), ...describeMissingCode(snapshot)];

  let held = new Map<number, Held>();
  let rows: Iterable<Row>;
  if (asked.length > 0) {
    const presence = new Presence(snapshot, asked);
    held = presence.ofSeries(asked);
    const absent = new Set(asked.filter((id) => !held.has(id) && isWanted(id)));
    const ranked = upstream ? rankedRows(snapshot, upstream, NEED_RANKER).filter(({ id }) => absent.delete(id)) : [];
    rows = [...ranked, ...plainRows(snapshot, presence, [...absent].sort(history.newerFirst))];
  } else if (upstream) {
    rows = stillAbsent(rankedRows(snapshot, upstream, NEED_RANKER), upstream.presence, isWanted);
    const [lacked, taken] = [upstream.candidates.size, upstream.taken.size];
    notes.push(
      `Upstream's commits since the fork: ${amount(lacked + taken)}, of which ${amount(taken)} have a copy here.`,
    );
  } else {
    rows = absentFixes(snapshot, findMarkedFixes(history, branches, isWanted));
  }

  const namedBranch = input.upstream !== undefined && branches.has(input.upstream) ? input.upstream : undefined;
  return {
    ...mapPage(pageOf(rows, input), ({ id, fixes, reasons }) => ({
      ...reader.summary(id),
      branch: namedBranch ?? branches.holding(id),
      firstTag: history.firstTag(id, true),
      reasons: reasons(),
      fixes: fixes.map((broken) => reader.summary(broken)),
    })),
    present: [...held].map(([commit, { id, how }]) => ({
      sha: reader.commit(commit).sha,
      as: id === undefined ? null : reader.commit(id).sha,
      how,
    })),
    ...snapshot.answer(notes),
  };
}

/** Returns a test of whether a commit changes a file that passes both the `path` and the `config` filter. */
async function fileFilter(snapshot: Snapshot, { path, config }: Input): Promise<(commit: number) => boolean> {
  const isBuilt = config === undefined ? undefined : (await import("./built-files.js")).builtFiles(snapshot, config);
  const tests = [pathFilter(path)?.accepts, isBuilt].filter((test) => test !== undefined);
  const passes = (file: string): boolean => tests.every((test) => test(file));
  const { reader } = snapshot.history;
  return (commit) =>
    tests.length === 0 || reader.changesOf(commit).some((change) => passes(change.path) || passes(change.oldPath));
}

async function findUpstream(snapshot: Snapshot, name: string): Promise<number> {
  try {
    return await snapshot.findCommit(name, true);
  } catch (error) {
    if (!(error instanceof CallerError) || error.code !== "not-found") throw error;
    const { index, revision } = snapshot;
    const command = `\`faultline index ${index.location.name} --rev ${index.names.tagOrHash(revision.sha)}\``;
    if (await index.currentCommit(name)) {
      throw new CallerError("not-indexed", `The index does not hold what "${name}" is now.`, `Run ${command}.`);
    }
    const remedy = `Check the name, or fetch upstream into this clone and run ${command}.`;
    throw new CallerError(
      "not-found",
      `The upstream "${name}" is no branch, tag or commit of ${index.location.name}.`,
      remedy,
    );
  }
}

async function findAsked(snapshot: Snapshot, input: Input, upstream: number | undefined): Promise<number[]> {
  const asked = new Set<number>();
  for (const name of input.commit ?? []) {
    const id = await snapshot.findCommit(name, true);
    if (upstream !== undefined && !snapshot.history.reader.graph.reaches(upstream, id)) {
      throw new CallerError("bad-input", `${input.upstream} does not hold ${name}.`, "Leave out the upstream.");
    }
    asked.add(id);
  }
  return [...asked];
}
