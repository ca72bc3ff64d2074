// Embedding speed beside the plain transformers.js pipeline. It replaces the index's vectors.
//   npm install --prefix PEER @huggingface/transformers
//   tsx bench/semantic/embedding.ts --peer PEER --repo linux --rev v2.6.35 [--sample 256] [--commits N]
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { commitText } from "../../src/data/embedding/encoder.js";
import { DEFAULT_MODEL, ensureModel } from "../../src/data/embedding/model-files.js";
import { openEmbedder, type Recipe } from "../../src/data/embedding/recipe.js";
import { commitDocument, embedCommits, encoderFor } from "../../src/indexer/embedding-stage.js";
import { evenSample, INDEX_OPTIONS, openHistory, timed } from "../measure.js";

const { values: options } = parseArgs({
  options: {
    ...INDEX_OPTIONS,
    peer: { type: "string", default: "." },
    sample: { type: "string", default: "256" },
    commits: { type: "string" },
  },
});
const { home, evidence, history, reader } = await openHistory(options);
const { location } = await evidence.context().open(options.repo);
const sample = evenSample(history.ancestors.toArray(), Number(options.sample)).map((id) => commitDocument(reader, id));
const texts = sample.map(commitText);
const runs: { method: string; commits: number; milliseconds: number }[] = [];

const { pipeline } = createRequire(resolve(options.peer, "package.json"))("@huggingface/transformers");
const extract = await pipeline("feature-extraction", DEFAULT_MODEL);
await extract("warm up");
for (const size of [1, 32]) {
  const [milliseconds] = await timed(async () => {
    for (let at = 0; at < texts.length; at += size)
      await extract(texts.slice(at, at + size), { pooling: "mean", normalize: true });
  });
  runs.push({ method: `transformers.js, ${size} at a time`, commits: texts.length, milliseconds });
}
await extract.dispose();
const peerRate = Math.max(...runs.map(({ commits, milliseconds }) => commits / milliseconds));

await ensureModel(home, DEFAULT_MODEL, {});
for (const unit of ["commits", "words"] as const) {
  const recipe: Recipe = { model: DEFAULT_MODEL, source: "local", unit };
  const embedder = await openEmbedder(home, recipe, { processes: availableParallelism(), patient: true });
  // Enough to start every process, as the peer's model is loaded before its clock starts.
  await embedder.embed(Array.from({ length: availableParallelism() }, () => "warm up".padEnd(4000)));
  const [milliseconds] = await timed(() => encoderFor(recipe, embedder, reader).encodeCommits(sample));
  runs.push({ method: `ours, by ${unit}`, commits: sample.length, milliseconds });
  embedder.close();
}

const stage = { reembed: true, embeddingModel: DEFAULT_MODEL, embedLimit: Number(options.commits) || undefined };
const [milliseconds, { added }] = await timed(() =>
  embedCommits(home, location, [reader.commit(history.tip).sha], stage, {}),
);
runs.push({ method: "ours, the whole stage with reading, storing and indexing", commits: added, milliseconds });

console.table(
  runs.map(({ method, commits, milliseconds }) => ({
    method,
    commits,
    seconds: (milliseconds / 1000).toFixed(1),
    "commits/s": ((1000 * commits) / milliseconds).toFixed(0),
    "times the peer": (commits / milliseconds / peerRate).toFixed(1),
  })),
);
evidence.close();
