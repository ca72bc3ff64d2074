import { CallerError, FaultlineError } from "../../contract/errors.js";
import type { Bitmap } from "../../data/index/bitmap.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";
import { openMeaningSearch } from "./rank-by-meaning.js";
import { rankByWords, type Scored } from "./rank-by-words.js";

/** Each ranking is cut off at a depth that depends only on `limit`, so that the pages of one query are consistent. */
export const USUAL_DEPTH = 100;
const GREATEST_DEPTH = 1000;

/** Rescales scores from 0 at the cutoff to 1 at the top, since BM25 scores and cosines are not comparable. */
function rescale(ranking: Scored[], depth: number): Map<number, number> {
  const [top, last] = [ranking[0]?.score ?? 0, ranking.at(-1)?.score ?? 0];
  const floor = ranking.length < depth ? Math.min(0, last) : last;
  return new Map(ranking.map(({ id, score }) => [id, top > floor ? (score - floor) / (top - floor) : 1]));
}

/** Ranks commits by the mean of their two rescaled scores. Fusing ranks instead would lose a clear winner's margin. */
export function fuse(byWords: Scored[], byMeaning: Scored[], depth: number, embedded?: Bitmap): Scored[] {
  const [words, meaning] = [rescale(byWords, depth), rescale(byMeaning, depth)];
  return [...new Set([...words.keys(), ...meaning.keys()])]
    .map((id) => {
      const wordScore = words.get(id) ?? 0;
      if (!embedded) return { id, score: wordScore };
      // A commit without an embedding may still be close, so its semantic score is estimated from its word score.
      const meaningScore = embedded.has(id) ? (meaning.get(id) ?? 0) : wordScore / 2;
      return { id, score: (wordScore + meaningScore) / 2 };
    })
    .sort((a, b) => b.score - a.score);
}

export const similar: Handler<"similar"> = async (input, context) => {
  const { text, limit } = input;
  if (!/[\p{L}\d]/u.test(text)) {
    throw new CallerError(
      "bad-input",
      "The text has no words.",
      "Describe the change, or use `commits` for a pattern.",
    );
  }
  const snapshot = await context.snapshot(input);
  const { history } = snapshot;
  const { name, folder } = snapshot.index.location;
  const visible = history.visible(input.all);
  const depth = Math.min(Math.max(limit || GREATEST_DEPTH, USUAL_DEPTH), GREATEST_DEPTH);
  const remedy = `Run \`faultline index ${name} --only embeddings\`.`;

  let obstacle = `No commit here has an embedding. ${remedy}`;
  const giveUp = (error: unknown): undefined => {
    if (!(error instanceof FaultlineError)) throw error;
    obstacle = error.message;
  };
  const search = await openMeaningSearch(context.home, folder, history.reader, visible).catch(giveUp);
  // The model embeds the text in its own process while BM25 runs here.
  const encoding = search?.encode(text).catch(giveUp);
  const byWords = rankByWords(history.reader, visible, text, depth);
  const vector = await encoding;
  const byMeaning = vector && (await search?.nearest(vector, depth).catch(giveUp));

  const ranked = fuse(byWords, byMeaning ?? [], depth, byMeaning && search?.embedded);
  const page = pageOf(ranked, input);
  const notes = history.notes();
  if (!search || !byMeaning) notes.push(`Ranked by words alone. ${obstacle}`);
  else if (search.count < search.total) {
    const counts = `${search.count.toLocaleString("en")} of ${search.total.toLocaleString("en")}`;
    notes.push(`${counts} commits have embeddings; the rest are found by their words alone. ${remedy}`);
  }
  if (!page.truncated && ranked.length >= depth && ranked.length < visible.count()) {
    notes.push(`Only the best ${depth} commits of each ranking are listed.`);
  }
  return {
    ...mapPage(page, ({ id, score }) => ({ ...history.reader.summary(id), score: Number(score.toFixed(4)) })),
    semantic: byMeaning !== undefined,
    ...snapshot.answer(notes),
  };
};
