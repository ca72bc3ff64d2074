import type { Bitmap } from "../../data/index/bitmap.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { quotedFrames } from "../../parse/report/quoted-frames.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";
import { best, type Scored } from "./rank-by-words.js";

/** Commits that quote these frames, best first: a frame counts more the rarer it is, and the nearer the top. */
function* commitsQuoting(
  reader: HistoryReader,
  visible: Bitmap,
  frames: string[],
): Generator<Scored & { shared: string[] }> {
  const distinct = [...new Set(frames)];
  const total = visible.count();
  const scores = new Float32Array(reader.graph.size);
  for (const [depth, frame] of distinct.entries()) {
    const holders = reader.withTerm("frames", frame).filter((id) => visible.has(id));
    const weight = Math.log(1 + total / holders.length) ** 2 / Math.sqrt(1 + depth);
    for (const id of holders) scores[id] = (scores[id] ?? 0) + weight;
  }
  for (const { id, score } of best(scores, reader.graph.dates, Number.POSITIVE_INFINITY)) {
    const quoted = quotedFrames(reader.message(id));
    const shared = distinct.filter((frame) => quoted.includes(frame));
    if (shared.length > 0) yield { id, score, shared };
  }
}

export const quoting: Handler<"quoting"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { history } = snapshot;
  const page = pageOf(commitsQuoting(history.reader, history.visible(input.all), input.frames), input);
  return {
    ...mapPage(page, ({ id, score, shared }) => ({ ...history.reader.summary(id), shared, score })),
    ...snapshot.answer(history.notes()),
  };
};
