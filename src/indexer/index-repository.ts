import type { z } from "zod";
import { type index, STAGES } from "../contract/operations/indexing.js";
import type { Supervision } from "../contract/progress.js";
import { readRefs } from "../data/git/refs.js";
import { describeShallowHistory, describeUnreadDiffs, describeUnreadFiles } from "../data/index/gaps.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { listRevisions, replaceRefs } from "../data/index/revisions.js";
import { chooseIndex, chooseRepository } from "./choose-index.js";
import { indexCode } from "./code-stage.js";
import { indexHistory } from "./history-stage.js";
import { wantedRevisions } from "./wanted-revisions.js";
import { writeIndex } from "./write-index.js";

type Input = z.output<typeof index.input>;
type Output = z.output<typeof index.output>;

/** Runs the stages in order. Each leaves a revision's part of the index complete or absent, whenever it is stopped. */
export async function indexRepository(home: string, input: Input, supervision: Supervision = {}): Promise<Output> {
  const repository = await chooseRepository(home, input.repo);
  const wanted = await wantedRevisions(repository.path, input.rev, input.tags);
  const location = await chooseIndex(home, repository);
  const stages = new Set(input.only ?? STAGES);
  const output: Output = {
    repo: location.name,
    revisions: wanted.map(({ rev, sha }) => ({ rev, commit: sha })),
    notes:
      location.name === repository.name
        ? []
        : [`Another repository is named ${repository.name}, so this one is ${location.name}.`],
  };

  await writeIndex(location, supervision, async (database) => {
    replaceRefs(database, await readRefs(repository.path));
    if (stages.has("code")) {
      output.code = await timed(() => indexCode(repository.path, database, wanted, supervision));
      const indexed = listRevisions(database).filter(({ sha }) => wanted.some((revision) => revision.sha === sha));
      output.notes.push(...indexed.flatMap(describeUnreadFiles));
    }
    if (stages.has("history")) {
      output.history = await timed(() => indexHistory(repository, database, wanted, supervision));
      output.notes.push(
        ...describeShallowHistory(database),
        ...describeUnreadDiffs(new HistoryReader(database).withUnreadDiff()),
      );
    }
  });
  return output;
}

async function timed<Counts>(stage: () => Promise<Counts>): Promise<Counts & { seconds: number }> {
  const start = performance.now();
  const counts = await stage();
  return { ...counts, seconds: Math.round(performance.now() - start) / 1000 };
}
