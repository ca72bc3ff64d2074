import { existsSync } from "node:fs";
import { failureOf } from "../contract/errors.js";
import type { QueryOutput } from "../contract/queries.js";
import { listIndexes } from "../data/index/catalog.js";
import { isoDate } from "../data/index/history/reader.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import type { Handler } from "./context.js";
import { describeMove } from "./moved-names.js";
import type { OpenIndex } from "./open-index.js";
import { pageOf } from "./paging.js";

export const revisions: Handler<"revisions"> = async (input, { home, open }) => {
  if (input.repo !== undefined) {
    const index = await open(input.repo);
    return { ...pageOf(revisionsOf(index), input), notes: await movedBranches(index) };
  }

  const names = listIndexes(home).flatMap(({ name, databaseFile }) => (existsSync(databaseFile) ? name : []));
  const outcomes = await Promise.allSettled(
    names.map(async (name) => {
      const index = await open(name);
      return { results: revisionsOf(index), moves: (await movedBranches(index)).map((note) => `In ${name}, ${note}`) };
    }),
  );
  // An unreadable index becomes a note, so that the others are still listed.
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? outcome.reason : []));
  if (errors.length > 0 && errors.length === names.length) throw errors[0];
  const notes = errors
    .map((error) => failureOf(explainStorageError(error, home)))
    .map(({ problem, remedy }) => `An index is left out. ${problem} ${remedy}`);
  const found = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  const results = found.flatMap((index) => index.results);
  return { ...pageOf(results, input), notes: [...notes, ...found.flatMap(({ moves }) => moves)] };
};

/** Notes on the branches that have moved, since the list shows the names that each revision had when it was indexed. */
async function movedBranches(index: OpenIndex): Promise<string[]> {
  const { names } = index;
  const shown = names.refs.filter(({ name, sha }) => !/^refs\/tags\/|HEAD$/.test(name) && names.withHash(sha));
  return (await Promise.all(shown.map((ref) => describeMove(index, ref)))).flat();
}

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
