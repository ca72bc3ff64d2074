import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll } from "vitest";

const closers: (() => void)[] = [];
afterAll(() => {
  for (const close of closers) close();
});

async function listen(handle: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer(handle);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  closers.push(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** All that the test models know: the words of a row mean the same. */
const CONCEPTS = [
  ["leak", "unreleased", "forgotten"],
  ["deadlock", "hang", "freeze"],
  ["typo", "spelling"],
  ["overflow", "overrun"],
  ["timer", "clock"],
];
const DIMENSIONS = 16;

function vectorOf(words: string[], shift = 0) {
  const vector = new Array<number>(DIMENSIONS).fill(0);
  vector[DIMENSIONS - 1 - shift] = 0.05;
  for (const [at, concept] of CONCEPTS.entries()) vector[at] = words.filter((word) => concept.includes(word)).length;
  return vector;
}

/** An OpenAI-compatible endpoint. `shift` makes it another model, and `intercept` may answer in its place. */
export async function embeddingsServer() {
  const state = {
    shift: 0,
    requests: [] as { model: string; input: string[]; authorization: string | undefined }[],
    intercept: undefined as ((input: string[], response: ServerResponse) => unknown) | undefined,
  };
  const { url, close } = await listen(async (request, response) => {
    const { model, input } = (await json(request)) as { model: string; input: string[] };
    response.setHeader("content-type", "application/json");
    if (await state.intercept?.(input, response)) return;
    state.requests.push({ model, input, authorization: request.headers.authorization });
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text.split(/\W+/), state.shift) }));
    response.end(JSON.stringify({ data: data.reverse() }));
  });
  return Object.assign(state, { close, options: { embeddingUrl: `${url}/v1`, embeddingModel: "concepts" } });
}

const VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", ...CONCEPTS.flat()];

const varint = (value: number): number[] => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

/** A protocol buffer, from field numbers and values. */
function message(...fields: [number, number | string | Buffer][]) {
  const encoded = fields.flatMap(([field, value]) => {
    if (typeof value === "number") return [field << 3, ...varint(value)];
    const bytes = Buffer.from(value);
    return [(field << 3) | 2, ...varint(bytes.length), ...bytes];
  });
  return Buffer.from(encoded);
}

/** A real ONNX model of one Gather node, which looks each token up in a table. The field numbers are onnx.proto's. */
function onnxModel() {
  const [float, int64] = [1, 7];
  const weights = Buffer.from(Float32Array.from(VOCABULARY.flatMap((word) => vectorOf([word]))).buffer);
  const table = message([1, VOCABULARY.length], [1, DIMENSIONS], [2, float], [8, "table"], [9, weights]);
  const gather = message([1, "table"], [1, "input_ids"], [2, "last_hidden_state"], [4, "Gather"]);
  const value = (name: string, type: number) => message([1, name], [2, message([1, message([1, type])])]);
  const [input, output] = [value("input_ids", int64), value("last_hidden_state", float)];
  const graph = message([1, gather], [2, "lookup"], [5, table], [11, input], [12, output]);
  return message([1, 8], [7, graph], [8, message([2, 13])]);
}

const TOKENIZER = {
  added_tokens: [],
  normalizer: { type: "BertNormalizer", lowercase: true },
  pre_tokenizer: { type: "BertPreTokenizer" },
  post_processor: { type: "BertProcessing", cls: ["[CLS]", 1], sep: ["[SEP]", 2] },
  decoder: null,
  model: {
    type: "WordPiece",
    unk_token: "[UNK]",
    continuing_subword_prefix: "##",
    vocab: Object.fromEntries(VOCABULARY.map((word, id) => [word, id])),
  },
};

/** A model hub that serves that model under every name. */
export async function hubServer() {
  const files: Record<string, Buffer> = {
    "tokenizer.json": Buffer.from(JSON.stringify(TOKENIZER)),
    "tokenizer_config.json": Buffer.from("{}"),
    "onnx/model.onnx": onnxModel(),
  };
  const state = { requests: 0, fault: undefined as "cut" | "portal" | undefined };
  const { url } = await listen((request, response) => {
    state.requests++;
    const name = request.url!.split("/resolve/main/")[1]!;
    const file = files[name];
    if (state.fault === "portal") response.writeHead(200, { "content-type": "text/html" }).end("<p>Log in");
    else if (!file) response.writeHead(404).end();
    else if (state.fault === "cut" && name.endsWith(".onnx")) {
      response.writeHead(200, { "content-length": file.length }).write(file.subarray(0, 99), () => response.destroy());
    } else response.end(file);
  });
  return Object.assign(state, { url });
}
