import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { FaultlineError } from "../contract/errors.js";
import { type index, STAGES } from "../contract/operations/indexing.js";
import type { Supervision } from "../contract/progress.js";
import { withObjectView } from "../data/git/object-view.js";
import { describeReplaceRefs, readRefs } from "../data/git/refs.js";
import { namesOf } from "../data/git/repository.js";
import { type IndexLocation, listIndexes } from "../data/index/catalog.js";
import { describeShallowHistory, describeUnreadDiffs, describeUnreadFiles } from "../data/index/gaps.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { addRefs, listRevisions, replaceRefs } from "../data/index/revisions.js";
import { chooseIndex, chooseRepository } from "./choose-index.js";
import { indexCode } from "./code-stage.js";
import { embedCommits } from "./embedding-stage.js";
import { indexHistory } from "./history-stage.js";
import { wantedRevisions, withOldPaths } from "./wanted-revisions.js";
import { writeIndex } from "./write-index.js";

type Input = z.output<typeof index.input>;
type Output = z.output<typeof index.output>;

/** Runs the stages in order. An interruption leaves a revision's code and history each either complete or absent. */
export async function indexRepository(home: string, input: Input, supervision: Supervision = {}): Promise<Output> {
  // Embedding reads only the index, so it also works on one that was copied here without its repository.
  const copied = listIndexes(home).find(
    ({ name, repositoryPath }) => name === input.repo && !existsSync(repositoryPath),
  );
  if (copied && onlyEmbeddings(input)) {
    return withEmbeddings(home, copied, [], input, { repo: copied.name, revisions: [], notes: [] }, supervision);
  }

  const repository = await chooseRepository(home, input.repo);
  const wanted = await wantedRevisions(repository.path, input.rev, input.tags);
  const location = await chooseIndex(home, repository);
  const stages = new Set(input.only ?? STAGES);
  const output: Output = {
    repo: location.name,
    revisions: (onlyEmbeddings(input) ? [] : wanted).map(({ rev, sha }) => ({ rev, commit: sha })),
    notes: namesOf(repository).includes(location.name)
      ? []
      : [`Another repository is named ${repository.name}, so this one is ${location.name}.`],
  };

  await writeIndex(location, supervision, async (database) => {
    const refs = await readRefs(repository.path);
    addRefs(database, refs);
    const view = join(location.folder, "object-view");
    await withObjectView(repository.path, view, async () => {
      const commits = [...wanted, ...(await withOldPaths(view, database, wanted))];
      if (stages.has("code")) output.code = await timed(() => indexCode(view, database, commits, supervision));
      if (stages.has("history"))
        output.history = await timed(() => indexHistory(view, database, wanted, refs, supervision));
    });
    // Refs are updated last, so that an interrupted run never moves one from an indexed commit to an unindexed one.
    replaceRefs(database, refs);
    // Reclaim the pages that merging posting lists has freed.
    database.dropFreePages();
    const indexed = listRevisions(database).filter(({ sha }) => wanted.some((revision) => revision.sha === sha));
    if (output.code) output.notes.push(...indexed.flatMap(describeUnreadFiles));
    if (output.history) {
      output.notes.push(
        ...(await describeReplaceRefs(repository.path)),
        ...describeShallowHistory(database),
        ...describeUnreadDiffs(new HistoryReader(database).withUnreadDiff()),
      );
    }
  });
  const tips = wanted.map(({ sha }) => sha);
  return stages.has("embeddings") ? withEmbeddings(home, location, tips, input, output, supervision) : output;
}

/** Runs the embedding stage. Its failure is only a note, unless embeddings were asked for explicitly. */
async function withEmbeddings(
  home: string,
  location: IndexLocation,
  tips: string[],
  input: Input,
  output: Output,
  supervision: Supervision,
): Promise<Output> {
  try {
    return { ...output, embeddings: await timed(() => embedCommits(home, location, tips, input, supervision)) };
  } catch (error) {
    const { embeddingModel, embeddingUrl, embedWhole, reembed } = input;
    const insisted = onlyEmbeddings(input) || embeddingModel || embeddingUrl || embedWhole || reembed;
    if (insisted || !(error instanceof FaultlineError)) throw error;
    const consequence = "Until then, `similar` ranks the commits that lack embeddings by their words alone.";
    return { ...output, notes: [...output.notes, `${error.message} ${consequence}`] };
  }
}

const onlyEmbeddings = ({ only }: Input): boolean => only?.every((stage) => stage === "embeddings") ?? false;

async function timed<Counts>(stage: () => Promise<Counts>): Promise<Counts & { seconds: number }> {
  const start = performance.now();
  const counts = await stage();
  return { ...counts, seconds: Math.round(performance.now() - start) / 1000 };
}
