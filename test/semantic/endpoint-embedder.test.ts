import type { ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { endpointEmbedder } from "../../src/data/embedding/endpoint-embedder.js";
import { embeddingsServer } from "./servers.js";

const TEXTS = Array.from({ length: 70 }, (_, at) => ["free the buffer", "take the lock", "null pointer"][at % 3]!);

async function open() {
  const server = await embeddingsServer();
  const endpoint = { url: server.options.embeddingUrl, model: "concepts", timeoutMilliseconds: 60_000, retries: 5 };
  return { server, ...(await endpointEmbedder(endpoint)) };
}
const refuse = (response: ServerResponse, status: number, error: unknown, headers = {}) =>
  response.writeHead(status, headers).end(JSON.stringify({ error }));

test("a server that takes smaller batches gives the same vectors in the same order", async () => {
  const { server, embed } = await open();
  const whole = await embed(TEXTS);
  server.intercept = ({ length }, response) =>
    length > 10 && refuse(response, 413, `batch size ${length} > maximum allowed batch size 10`);
  expect(await embed(TEXTS)).toEqual(whole);
});

test("only the text that is too long for the model is cut", async () => {
  const { server, embed } = await open();
  const tooLarge = { message: "input is too large to process. increase the physical batch size" };
  server.intercept = (input, response) => input.some(({ length }) => length > 400) && refuse(response, 500, tooLarge);
  expect(await embed(["a".repeat(400), "b".repeat(1200), "c"])).toHaveLength(3);
  expect(server.requests.flatMap(({ input }) => input.map(({ length }) => length))).toEqual([400, 300, 1]);

  server.intercept = (_, response) => refuse(response, 500, tooLarge);
  await expect(embed(TEXTS)).rejects.toThrow(/too large to process/);
});

test.each([
  ["a spent quota", { message: "Over.", code: "insufficient_quota" }, {}, /Add credit/],
  ["a wait of a day", { message: "Slow down." }, { "retry-after": "86400" }, /429 Slow down/],
])("%s is not waited for", async (_name, error, headers, message) => {
  const { server, embed } = await open();
  let requests = 0;
  server.intercept = (_, response) => ++requests && refuse(response, 429, error, headers);
  await expect(embed(TEXTS)).rejects.toThrow(message);
  expect(requests).toBe(1);
});

test("a cancel ends the wait for a retry", async () => {
  const { server, embed } = await open();
  const cancel = new AbortController();
  server.intercept = (_, response) => {
    setTimeout(() => cancel.abort(), 100);
    return refuse(response, 429, { message: "Later." }, { "retry-after": "119" });
  };
  await expect(embed(TEXTS, cancel.signal)).rejects.toMatchObject({ name: "AbortError" });
});
