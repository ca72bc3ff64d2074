import { existsSync } from "node:fs";
import type { z } from "zod";
import { EnvironmentError, FaultlineError } from "../contract/errors.js";
import type { Damage, verify } from "../contract/operations/verify.js";
import type { Supervision } from "../contract/progress.js";
import { type IndexLocation, listIndexes } from "../data/index/catalog.js";
import { findInconsistencies } from "../data/index/consistency.js";
import { Database } from "../data/index/database.js";
import { findIndex } from "../data/index/find-index.js";
import { historyEpoch } from "../data/index/history/epoch.js";
import { countCommits } from "../data/index/history/graph.js";
import { hasOldHistoryPaths, revisionsWithOldPaths } from "../data/index/old-paths.js";
import { listRevisions } from "../data/index/revisions.js";
import { damagedIndex, explainStorageError } from "../data/index/storage-errors.js";
import { damagedVectors, VectorStore, type VectorTable } from "../data/index/vectors.js";

type Output = z.output<typeof verify.output>;
type Result = Output["results"][number];

interface VerifyContext extends Pick<Supervision, "onProgress"> {
  /** The caller's folder. If it is given, `repo` may be a path. */
  cwd?: string;
  /** A store that is open already, which saves starting LanceDB. */
  store?: VectorStore;
}

/** Reads every byte of one index, or of all. It changes nothing, and needs no repository, model or lock. */
export async function verifyIndexes(
  home: string,
  { repo }: z.output<typeof verify.input>,
  { cwd, onProgress, store: shared }: VerifyContext = {},
): Promise<Output> {
  const all = listIndexes(home);
  const named = all.filter(({ name }) => repo === undefined || name === repo);
  const locations = named.length > 0 ? named : [await findIndex(home, repo, cwd)];
  const output: Output = { results: [], notes: [] };
  const store = shared ?? new VectorStore();
  try {
    for (const location of locations) {
      onProgress?.({ stage: "verify", message: location.name });
      output.results.push(await verifyIndex(location, store, output.notes));
    }
  } finally {
    if (!shared) store.close();
  }
  return output;
}

async function verifyIndex(location: IndexLocation, store: VectorStore, notes: string[]): Promise<Result> {
  const { name, folder, databaseFile } = location;
  const result: Result = { repo: name, folder, revisions: 0, commits: 0, embedded: 0, damage: [] };
  const record = (part: Damage["part"], thrown: unknown): undefined => {
    const error = explainStorageError(thrown, folder);
    if (!(error instanceof FaultlineError) || error.code !== "damaged-index") throw error;
    result.damage.push({ part, problem: error.problem, remedy: error.remedy });
  };

  // The vectors come first: history only grows, so an indexer that runs meanwhile cannot put them ahead of it.
  const table = await store.verify(folder).catch((error) => {
    if (!(error instanceof FaultlineError) || error.code !== "missing-tool") return record("vectors", error);
    return void notes.push(`The vectors of ${name} were checked only by their checksums. ${error.message}`);
  });
  if (!existsSync(databaseFile)) {
    if (table) record("database", damagedIndex(folder, "index.db is missing"));
    else notes.push(`${name} holds nothing yet. Run \`faultline index ${name}\`.`);
    return result;
  }

  let epoch: string | undefined;
  try {
    ({ epoch, revisions: result.revisions, commits: result.commits } = verifyDatabase(location, notes));
  } catch (error) {
    record("database", error);
    return result;
  }

  if (table && table.header.historyEpoch !== epoch) {
    const remedy = `Run \`faultline index ${name} --only embeddings\`.`;
    notes.push(`The vectors of ${name} were made for another history, and are not used. ${remedy}`);
  } else if (table) {
    const disagreement = findDisagreement(table, result.commits);
    if (disagreement) record("vectors", damagedVectors(table.place.folder, disagreement));
    else result.embedded = table.rows;
  }
  return result;
}

function verifyDatabase(
  { name, folder, databaseFile }: IndexLocation,
  notes: string[],
): {
  epoch: string | undefined;
  revisions: number;
  commits: number;
} {
  const database = new Database(databaseFile, "read");
  try {
    return database.snapshot(() => {
      // Rows that are known to be wrong cannot safely be decoded.
      const reason = database.findDamage() ?? findInconsistencies(database).slice(0, 3).join("; ");
      if (reason) throw damagedIndex(folder, reason);
      notes.push(...checkPaths(name, database));
      const revisions = listRevisions(database).length;
      return { epoch: historyEpoch(database), revisions, commits: countCommits(database) };
    });
  } finally {
    database.close();
  }
}

/**
 * Returns a note if release 0.1.0 may have mangled non-UTF-8 paths. It throws if two files of a revision share a name,
 * since queries would then return one for the other.
 */
function checkPaths(name: string, database: Database): string[] {
  const revisions = revisionsWithOldPaths(database);
  const remedy = `Run \`faultline index ${name}\`, or remove a revision that its repository has lost.`;
  const worst = revisions.find(({ shared }) => shared);
  if (worst) {
    const problem = `Several files of ${worst.sha.slice(0, 12)} whose names are not UTF-8 are stored as ${worst.shared}.`;
    throw new EnvironmentError("damaged-index", problem, remedy);
  }
  if (revisions.length === 0 && !hasOldHistoryPaths(database)) return [];
  return [`An older Faultline may have confused the file names in ${name} that are not UTF-8. ${remedy}`];
}

function findDisagreement({ embedded, rows }: VectorTable, commits: number): string | undefined {
  const members = embedded.toArray();
  if (members.length !== rows) return "some commits have several vectors";
  return (members.at(-1) ?? -1) >= commits ? "some belong to commits that the index lacks" : undefined;
}
