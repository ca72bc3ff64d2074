// Fused search against BM25 alone, on a whole embedded history.
//   tsx bench/semantic/retrieval.ts --repo dpdk [--questions 1500] [--paraphrases]
import { parseArgs } from "node:util";
import { openMeaningSearch } from "../../src/evidence/history/rank-by-meaning.js";
import { rankByWords } from "../../src/evidence/history/rank-by-words.js";
import { fuse, USUAL_DEPTH } from "../../src/evidence/history/similar.js";
import { evenSample, INDEX_OPTIONS, openHistory } from "../measure.js";
import { fixQuestions, paraphraseQuestions } from "./questions.js";
import { Scorecard } from "./scorecard.js";

const { values: options } = parseArgs({
  options: { ...INDEX_OPTIONS, questions: { type: "string", default: "1500" }, paraphrases: { type: "boolean" } },
});
const { home, evidence, history, reader, folder } = await openHistory(options);
const questions = options.paraphrases ? paraphraseQuestions(history) : fixQuestions(history);

const scorecard = new Scorecard();
for (const { text, asOf, answers } of evenSample(questions, Number(options.questions))) {
  const visible = reader.graph.ancestors(asOf);
  const search = await openMeaningSearch(home, folder, reader, visible);
  if (!search || search.count < search.total) throw new Error("Embed the whole history first.");
  const byWords = rankByWords(reader, visible, text, USUAL_DEPTH);
  const byMeaning = await search.nearest(await search.encode(text), USUAL_DEPTH);
  scorecard.add("BM25", byWords, answers);
  scorecard.add("vectors", byMeaning, answers);
  scorecard.add("fused", fuse(byWords, byMeaning, USUAL_DEPTH, search.embedded), answers);
}
scorecard.print();
evidence.close();
