/** All that the test models know: the words of a row mean the same. */
const CONCEPTS = [
  ["leak", "unreleased", "forgotten"],
  ["deadlock", "hang", "freeze"],
  ["typo", "spelling"],
  ["overflow", "overrun"],
  ["timer", "clock"],
  ["sweep", "broom"],
];
const DIMENSIONS = 16;

export function vectorOf(words: string[], shift = 0) {
  const vector = new Array<number>(DIMENSIONS).fill(0);
  vector[DIMENSIONS - 1 - shift] = 0.05;
  for (const [at, concept] of CONCEPTS.entries()) vector[at] = words.filter((word) => concept.includes(word)).length;
  return vector;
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

/** The files of that model's folder. */
export const MODEL_FILES = {
  "tokenizer.json": Buffer.from(JSON.stringify(TOKENIZER)),
  "tokenizer_config.json": Buffer.from("{}"),
  "model.onnx": onnxModel(),
};
