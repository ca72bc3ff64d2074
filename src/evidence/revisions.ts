import { existsSync } from "node:fs";
import { failureOf } from "../contract/errors.js";
import type { QueryOutput } from "../contract/queries.js";
import { listIndexes } from "../data/index/catalog.js";
import { isoDate } from "../data/index/history/reader.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import type { Handler } from "./context.js";
import type { OpenIndex } from "./open-index.js";
import { pageOf } from "./paging.js";

export const revisions: Handler<"revisions"> = async (input, { home, open }) => {
  if (input.repo !== undefined) return { ...pageOf(revisionsOf(await open(input.repo)), input), notes: [] };

  const names = listIndexes(home).flatMap(({ name, databaseFile }) => (existsSync(databaseFile) ? name : []));
  const outcomes = await Promise.allSettled(names.map(async (name) => revisionsOf(await open(name))));
  // An index that cannot be read hides no other.
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? outcome.reason : []));
  if (errors.length > 0 && errors.length === names.length) throw errors[0];
  const notes = errors
    .map((error) => failureOf(explainStorageError(error, home)))
    .map(({ problem, remedy }) => `An index is left out. ${problem} ${remedy}`);
  const found = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  return { ...pageOf(found, input), notes };
};

function revisionsOf({ location, names }: OpenIndex): QueryOutput<"revisions">["results"] {
  return names.revisions.map(({ sha, date, fileCount, commitCount }) => ({
    repo: location.name,
    commit: sha,
    names: names.namesOf(sha),
    date: isoDate(date),
    files: fileCount,
    commits: commitCount,
  }));
}
