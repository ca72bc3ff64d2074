// Retrieval and speed of local models, on a stretch of history short enough for a model to read whole commits.
//   tsx bench/semantic/models.ts --repo ovs [--paraphrases] [--skip N] [--commits N] MODEL MODEL:whole ...
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { dot } from "../../src/data/embedding/embedder.js";
import { ensureModel } from "../../src/data/embedding/model-files.js";
import { openEmbedder, type Recipe } from "../../src/data/embedding/recipe.js";
import { Bitmap } from "../../src/data/index/bitmap.js";
import { rankByWords } from "../../src/evidence/history/rank-by-words.js";
import { fuse, USUAL_DEPTH } from "../../src/evidence/history/similar.js";
import { commitDocument, encoderFor } from "../../src/indexer/embedding-stage.js";
import { INDEX_OPTIONS, openHistory, timed } from "../measure.js";
import { fixQuestions, paraphraseQuestions } from "./questions.js";
import { Scorecard } from "./scorecard.js";

const { values: options, positionals: models } = parseArgs({
  allowPositionals: true,
  options: {
    ...INDEX_OPTIONS,
    commits: { type: "string", default: "2000" },
    skip: { type: "string", default: "0" },
    paraphrases: { type: "boolean" },
  },
});
const { home, evidence, history, reader } = await openHistory(options);
const paraphrases = options.paraphrases ? paraphraseQuestions(history) : undefined;
const newest = [...history.newestFirst(history.ancestors.toArray())].slice(Number(options.skip));
const required = paraphrases?.flatMap(({ answers }) => answers) ?? [];
const stretch = [...new Set([...required, ...newest])].slice(0, Number(options.commits));
const inStretch = Bitmap.of(stretch);

const scorecard = new Scorecard();
const questions = (paraphrases ?? fixQuestions(history))
  .filter(({ answers }) => answers.some((id) => inStretch.has(id)))
  .map(({ text, asOf, answers }) => {
    const ancestors = reader.graph.ancestors(asOf);
    const visible = Bitmap.of(stretch.filter((id) => ancestors.has(id)));
    const byWords = rankByWords(reader, visible, text, USUAL_DEPTH);
    scorecard.add("BM25", byWords, answers);
    return { text, answers, visible, byWords };
  });

for (const name of models) {
  const [model = "", whole] = name.split(":");
  const recipe: Recipe = { model, source: "local", unit: whole ? "commits" : "words" };
  await ensureModel(home, model, {});
  const embedder = await openEmbedder(home, recipe, { processes: availableParallelism(), patient: true });
  const encoder = encoderFor(recipe, embedder, reader);
  const [milliseconds, vectors] = await timed(() =>
    encoder.encodeCommits(stretch.map((id) => commitDocument(reader, id))),
  );
  console.log(`${name}: ${stretch.length} commits in ${(milliseconds / 1000).toFixed(1)} s`);

  for (const { text, answers, visible, byWords } of questions) {
    const query = await encoder.encodeQuery(text);
    const scored = stretch.flatMap((id, at) => (visible.has(id) ? { id, score: dot(query, vectors[at] ?? []) } : []));
    const byMeaning = scored.sort((a, b) => b.score - a.score).slice(0, USUAL_DEPTH);
    scorecard.add(name, byMeaning, answers);
    scorecard.add(`${name}, fused`, fuse(byWords, byMeaning, USUAL_DEPTH, visible), answers);
  }
  embedder.close();
}
scorecard.print();
evidence.close();
