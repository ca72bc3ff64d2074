// How long `similar` takes, and how much of an exact search its approximate one finds.
//   tsx bench/semantic/similar.ts --repo linux --rev v2.6.35 [--questions 300] [--exact 100]
import { parseArgs } from "node:util";
import { queries } from "../../src/contract/queries.js";
import { openMeaningSearch } from "../../src/evidence/history/rank-by-meaning.js";
import { rankByWords } from "../../src/evidence/history/rank-by-words.js";
import { USUAL_DEPTH } from "../../src/evidence/history/similar.js";
import { evenSample, INDEX_OPTIONS, mean, openHistory, percentile, timed } from "../measure.js";

const { values: options } = parseArgs({
  options: {
    ...INDEX_OPTIONS,
    questions: { type: "string", default: "300" },
    exact: { type: "string", default: "100" },
  },
});
const { home, evidence, history, reader, folder } = await openHistory(options);
const sources = evenSample(history.ancestors.toArray(), Number(options.questions));
const questions = sources.map((id) => ({ id, text: reader.commit(id).subject })).filter(({ text }) => /\w/.test(text));

async function ask(text: string): Promise<void> {
  const input = queries.similar.input.parse({ text, repo: options.repo, rev: options.rev });
  const { semantic, notes } = await evidence.ask("similar", input);
  if (!semantic) throw new Error(notes.join(" "));
}

const [firstMilliseconds] = await timed(() => ask("use after free when a timer fires during teardown"));
const times = {
  similar: [] as number[],
  "BM25 alone": [] as number[],
  approximate: [] as number[],
  exact: [] as number[],
};
for (const { text } of questions) times.similar.push((await timed(() => ask(text)))[0]);

const search = await openMeaningSearch(home, folder, reader, history.ancestors);
if (!search) throw new Error("Nothing is embedded.");
const recalls: number[] = [];
for (const { id: source, text } of evenSample(questions, Number(options.exact))) {
  const vector = await search.encode(text);
  const [approximateTime, approximate] = await timed(() => search.nearest(vector, USUAL_DEPTH));
  const [exactTime, exact] = await timed(() => search.nearest(vector, USUAL_DEPTH, true));
  times.approximate.push(approximateTime);
  times.exact.push(exactTime);
  times["BM25 alone"].push((await timed(() => rankByWords(reader, history.ancestors, text, USUAL_DEPTH)))[0]);

  // The commit whose subject was asked is too easy to find, and does not count.
  const [found = [], truth = []] = [approximate, exact].map((list) =>
    list.filter(({ id }) => id !== source).slice(0, 10),
  );
  recalls.push(truth.filter(({ id }) => found.some((other) => other.id === id)).length / truth.length);
}

console.log(`${search.count} of ${search.total} commits embedded; first question ${firstMilliseconds.toFixed(0)} ms`);
console.table(
  Object.entries(times).map(([step, values]) => ({
    step,
    questions: values.length,
    "p50 ms": percentile(values, 0.5).toFixed(1),
    "p95 ms": percentile(values, 0.95).toFixed(1),
  })),
);
console.log(`recall@10 against exact search: ${mean(recalls).toFixed(3)}`);
evidence.close();
