import { existsSync } from "node:fs";
import { listIndexes } from "../data/index/catalog.js";
import { isoDate } from "../data/index/history/reader.js";
import type { Handler } from "./context.js";

export const revisions: Handler<"revisions"> = async ({ repo }, { home, open }) => {
  const all = listIndexes(home).flatMap(({ name, databaseFile }) => (existsSync(databaseFile) ? name : []));
  const indexes = await Promise.all((repo === undefined ? all : [repo]).map(open));
  const results = indexes.flatMap(({ location, names }) =>
    names.revisions.map(({ sha, date, fileCount, commitCount }) => ({
      repo: location.name,
      commit: sha,
      names: names.namesOf(sha),
      date: isoDate(date),
      files: fileCount,
      commits: commitCount,
    })),
  );
  return { results, notes: [] };
};
