import { getEventListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "vitest";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import type { ModelRequest, ModelSettings } from "../../src/agent/model/model.js";
import { call, KEY, type Reply, startModelServer } from "../support/model-server.js";

const REQUEST: ModelRequest = {
  instructions: "Research.",
  messages: [{ role: "user", text: "Why?" }],
  tools: [{ name: "look", description: "Looks.", parameters: { type: "object", properties: {} } }],
};
const NOW = { "retry-after": "0" };

async function twoTurns(settings: ModelSettings) {
  const server = await startModelServer([{ text: "Looking.", ...call("look", { at: 1 }) }, { text: "Seen." }]);
  const model = modelsAt(server)(settings);
  const reply = await model.complete(REQUEST);
  const answer = { role: "tool" as const, callId: reply.calls[0]!.id, text: "A bug." };
  const second = await model.complete({
    ...REQUEST,
    messages: [...REQUEST.messages, { role: "assistant", reply }, answer],
  });
  expect(reply).toMatchObject({
    text: "Looking.",
    calls: [{ name: "look", arguments: '{"at":1}' }],
    inputTokens: 1000,
  });
  expect(second.text).toBe("Seen.");
  return server.seen[1]!;
}

test("Chat Completions gets signatures back, and no parameter that was not set", async () => {
  const { path, body } = await twoTurns({ name: "plain" });
  expect(path).toBe("/v1/chat/completions");
  expect(Object.keys(body).sort()).toEqual(["messages", "model", "tools"]);
  const set = await twoTurns({ name: "plain", temperature: 0, maxOutputTokens: 50, reasoningEffort: "low" });
  expect(set.body).toMatchObject({ temperature: 0, max_tokens: 50, reasoning_effort: "low" });
});

test("a model that takes tools only through Responses is moved there, with its reasoning replayed", async () => {
  const { path, body } = await twoTurns({ name: "reasoning-1", maxOutputTokens: 50 });
  expect(path).toBe("/v1/responses");
  expect(body).toMatchObject({ store: false, max_output_tokens: 50 });
  expect(body.input).toContainEqual(expect.objectContaining({ type: "reasoning", encrypted_content: "c2VjcmV0" }));
});

test("Responses also serves a model that has no reasoning to encrypt", async () => {
  expect((await twoTurns({ name: "plain", api: "responses" })).body.include).toBeUndefined();
});

test("rate limits and server errors are retried, and reported", async () => {
  const server = await startModelServer([
    { status: 429, headers: NOW },
    { status: 503, headers: NOW },
    { text: "Here." },
  ]);
  const retries: string[] = [];
  const reply = await modelsAt(server)({ name: "plain" }).complete(REQUEST, { onRetry: (text) => retries.push(text) });
  expect(reply.text).toBe("Here.");
  expect(retries).toEqual([expect.stringContaining("429"), expect.stringContaining("503")]);
});

test.each<[string, Reply, RegExp, number, number]>([
  [
    "a spent quota",
    { status: 429, error: { message: "Over.", code: "insufficient_quota" } },
    /quota .* is spent/,
    3,
    1,
  ],
  [
    "OpenAI's overflow",
    { status: 400, error: { message: "Long.", code: "context_length_exceeded" } },
    /--memory-tokens/,
    2,
    1,
  ],
  [
    "llama.cpp's overflow",
    { status: 400, error: { message: "Long.", type: "exceed_context_size_error" } },
    /--memory-tokens/,
    2,
    1,
  ],
  [
    "an unknown model",
    { status: 404, error: { message: `No such model for ${KEY}` } },
    /No such model for \[key\]/,
    3,
    1,
  ],
  ["a lasting outage", { status: 500, headers: NOW }, /keeps failing/, 3, 7],
  ["a wait of a day", { status: 429, headers: { "retry-after": "86400" } }, /keeps failing: 429/, 3, 1],
  ["a reply in another form", { status: 200 }, /not in the form of OpenAI's API/, 3, 1],
])("%s gets its own message", async (_name, reply, message, exitCode, requests) => {
  const server = await startModelServer(Array(10).fill(reply));
  const error = await modelsAt(server)({ name: "plain" })
    .complete(REQUEST)
    .catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.exitCode).toBe(exitCode);
  expect(server.seen).toHaveLength(requests);
});

test("a bad key is named as the cause, and is not repeated", async () => {
  const { baseUrl } = await startModelServer([]);
  const error = await modelsAt({ baseUrl, apiKey: "sk-wrong-key" })({ name: "plain" })
    .complete(REQUEST)
    .catch((thrown) => thrown);
  expect(error.message).toMatch(/refused the API key.*OPENAI_API_KEY/);
  expect(error.message).not.toContain("sk-wrong");
});

test("a server that drops every connection is a broken environment", async () => {
  const server = createServer((request) => request.socket.destroy());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const failing = modelsAt({ baseUrl })({ name: "plain" }).complete(REQUEST);
  await expect(failing).rejects.toMatchObject({
    code: "unreachable",
    exitCode: 3,
    problem: expect.stringContaining(baseUrl),
  });
  server.close();
});

test("no endpoint is assumed when none is configured", () => {
  expect(() => modelsAt({})({ name: "plain" })).toThrow(/no endpoint is set/);
  expect(() => modelsAt({ baseUrl: "localhost:8080" })({ name: "plain" })).toThrow(/not an HTTP address/);
});

test("calls leave no listener on the run's signal", async () => {
  const model = modelsAt(await startModelServer([{ text: "Seen." }]))({ name: "scripted" });
  const { signal } = new AbortController();
  await model.complete(REQUEST, { signal });
  expect(getEventListeners(signal, "abort")).toEqual([]);
});
