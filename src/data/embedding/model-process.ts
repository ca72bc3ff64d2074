// The child process that runs a local embedding model.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import type { InferenceSession, Tensor } from "onnxruntime-node";
import { serveParent } from "../side-process.js";
import { addScaled, normalize } from "./embedder.js";

const MOST_TOKENS = 128;
/** Larger batches fall out of the processor's cache, and are slower for each token. */
const TOKENS_PER_BATCH = 512;

interface Model {
  tokenizer: Tokenizer;
  session: InferenceSession;
  tensor(rows: number[][]): Tensor;
}

async function loadModel(folder: string): Promise<Model> {
  const { default: runtime } = await import("onnxruntime-node");
  const readJson = (file: string): object => JSON.parse(readFileSync(join(folder, file), "utf8"));
  return {
    tokenizer: new Tokenizer(readJson("tokenizer.json"), readJson("tokenizer_config.json")),
    session: await runtime.InferenceSession.create(join(folder, "model.onnx"), { intraOpNumThreads: 1 }),
    tensor: (rows) =>
      new runtime.Tensor("int64", BigInt64Array.from(rows.flat(), BigInt), [rows.length, rows[0]?.length ?? 0]),
  };
}

function tokenize({ tokenizer }: Model, text: string): number[] {
  const ids: number[] = tokenizer.encode(text).ids;
  // Truncation keeps the last token, since the model expects that end-of-text marker.
  return ids.length > MOST_TOKENS ? [...ids.slice(0, MOST_TOKENS - 1), ...ids.slice(-1)] : ids;
}

/** The mean of each row's output vectors. The rows are of one length, so nothing is padded. */
async function runBatch({ session, tensor }: Model, rows: number[][]): Promise<Float32Array[]> {
  const filled = (value: number): Tensor => tensor(rows.map((row) => row.map(() => value)));
  const offered = { input_ids: tensor(rows), attention_mask: filled(1), token_type_ids: filled(0) };
  const inputs = Object.entries(offered).filter(([name]) => session.inputNames.includes(name));
  const outputs = await session.run(Object.fromEntries(inputs));
  const states = outputs.last_hidden_state ?? outputs.token_embeddings;
  if (!states) throw new Error("it has no output named last_hidden_state");

  const [, length = 0, width = 0] = states.dims;
  return rows.map((_, row) => {
    const sum = new Float32Array(width);
    for (let token = row * length; token < (row + 1) * length; token++) {
      addScaled(sum, states.data.subarray(token * width, (token + 1) * width), 1);
    }
    return normalize(sum);
  });
}

async function embed(model: Model, texts: string[]): Promise<Float32Array[]> {
  const byLength = new Map<number, { place: number; ids: number[] }[]>();
  for (const [place, text] of texts.entries()) {
    const ids = tokenize(model, text);
    const group = byLength.get(ids.length) ?? [];
    group.push({ place, ids });
    byLength.set(ids.length, group);
  }

  const vectors = new Array<Float32Array>(texts.length);
  for (const [length, group] of byLength) {
    while (group.length > 0) {
      const batch = group.splice(0, Math.ceil(TOKENS_PER_BATCH / length));
      const rows = batch.map(({ ids }) => ids);
      const results = await runBatch(model, rows);
      for (const [row, { place }] of batch.entries()) vectors[place] = results[row] as Float32Array;
    }
  }
  return vectors;
}

let loading: Promise<Model> | undefined;

const served = {
  /** Loads the model on the first call only, since a process is always given the same folder. */
  async embed(folder: string, texts: string[]): Promise<Float32Array[]> {
    loading ??= loadModel(folder);
    return embed(await loading, texts);
  },
};
export type ModelFunctions = typeof served;
serveParent(served);
