import { getEventListeners } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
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
  const answer = { role: "tool" as const, call: reply.calls[0]!, text: "A bug." };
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
  [
    "older vLLM's overflow, with no `error`",
    { status: 400, body: { object: "error", message: "This model's maximum context length is 8192 tokens." } },
    /8192 tokens.*--memory-tokens/,
    2,
    1,
  ],
  [
    "Gemini's bad key, in an array",
    { status: 400, body: [{ error: { message: "API key not valid." } }] },
    /refused the API key/,
    3,
    1,
  ],
  [
    "a request over a minute's allowance",
    { status: 429, error: { message: "Request too large on tokens per min (TPM): Limit 30000, Requested 41000." } },
    /rate limit.*--memory-tokens/,
    2,
    1,
  ],
  [
    "llama.cpp without --jinja",
    { status: 500, error: { message: "tools param requires --jinja flag" } },
    /takes no tool calls/,
    3,
    1,
  ],
  ["a gateway's failure behind a 200", { body: { error: { code: 402, message: "Pay." } } }, /quota .* is spent/, 3, 1],
  [
    "a policy block",
    { status: 400, error: { message: "Flagged.", code: "cyber_policy" } },
    /declined the request/,
    3,
    1,
  ],
  [
    "OpenRouter's moderation",
    { status: 403, body: { error: { code: 403, message: "Flagged.", metadata: { reasons: ["illicit"] } } } },
    /declined the request.*illicit/,
    3,
    1,
  ],
  [
    "an overflow that OpenRouter passes on",
    {
      status: 400,
      body: { error: { code: 400, message: "Provider returned error", metadata: { raw: "prompt is too long" } } },
    },
    /--memory-tokens/,
    2,
    1,
  ],
  ["credit that OpenRouter holds for a while", { status: 402, headers: NOW }, /keeps failing/, 3, 7],
  ["a reply in another form", { body: { models: [] } }, /not in the form of this API/, 3, 1],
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

const chat = (message: object, finish = "stop"): Reply => ({
  body: { choices: [{ message: { role: "assistant", ...message }, finish_reason: finish }] },
});
const responded = (output: object[], more = {}): Reply => ({ body: { status: "completed", output, ...more } });
const replyTo = async (reply: Reply, api?: "responses") =>
  modelsAt(await startModelServer([reply]))({ name: "plain", api }).complete(REQUEST);

test.each<[string, Reply, ModelSettings]>([
  ["no choice", { body: { choices: [] } }, { name: "plain" }],
  ["a choice that broke off", chat({ content: "The cau" }, "error"), { name: "plain" }],
  ["an error in the body", { body: { error: { code: 502, message: "Upstream." } } }, { name: "plain" }],
  [
    "a failed response",
    responded([], { status: "failed", error: { code: "server_error", message: "Failed." } }),
    { name: "reasoning-1", api: "responses" },
  ],
])("a 200 with %s is no answer, and is retried", async (_name, reply, settings) => {
  const server = await startModelServer([reply, { text: "Here." }]);
  expect((await modelsAt(server)(settings).complete(REQUEST)).text).toBe("Here.");
});

test("Azure's wait in milliseconds comes before the rounded one, and its query stays a query", async () => {
  const server = await startModelServer([
    { status: 429, headers: { "retry-after-ms": "1", "retry-after": "600" } },
    { text: "Here." },
  ]);
  const model = modelsAt({ ...server, baseUrl: `${server.baseUrl}?api-version=preview` })({ name: "plain" });
  expect((await model.complete(REQUEST)).text).toBe("Here.");
  expect(server.seen[1]!.path).toBe("/v1/chat/completions?api-version=preview");
});

test("a model that refuses max_tokens gets max_completion_tokens, at any address", async () => {
  const { body } = await twoTurns({ name: "o-series", maxOutputTokens: 50 });
  expect(body).toMatchObject({ max_completion_tokens: 50 });
});

test.each<[string, Reply, string, "responses"?]>([
  ["a refusal", chat({ content: null, refusal: "I cannot." }), "I cannot."],
  ["a filtered reply", chat({ content: "The" }, "content_filter"), "content_filter"],
  ["a filtered prompt", { status: 400, error: { message: "Flagged.", code: "content_filter" } }, "Flagged"],
  [
    "a refusal in Responses",
    responded([{ type: "message", content: [{ type: "refusal", refusal: "No." }] }]),
    "No.",
    "responses",
  ],
  [
    "a filtered response",
    responded([], { status: "incomplete", incomplete_details: { reason: "content_filter" } }),
    "content_filter",
    "responses",
  ],
])("%s is final", async (_name, reply, words, api) => {
  await expect(replyTo(reply, api)).rejects.toThrow(new RegExp(`declined the request: .*${words.replace(".", "")}`));
});

test("cached tokens are counted, and so is the thinking that Gemini gives only in the total", async () => {
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 10,
    total_tokens: 150,
    prompt_tokens_details: { cached_tokens: 60 },
  };
  expect(await replyTo({ body: { ...chat({ content: "Hm." }).body, usage } })).toMatchObject({
    inputTokens: 100,
    cachedTokens: 60,
    outputTokens: 50,
    reasoningTokens: 40,
  });
});

test("a model is checked against the server's list, and asked only if that does not have it", async () => {
  const listed = [
    { id: "old", shutdown_date: "2020-01-02" },
    { id: "aging", shutdown_date: "2999-01-02" },
    { id: "new" },
  ];
  const server = await startModelServer([{ text: "Here." }], listed);
  const check = (name: string, apiKey = KEY) => modelsAt({ ...server, apiKey })({ name }).check();
  await expect(check("old")).rejects.toThrow("was shut down on 2020-01-02");
  await expect(check("new", "sk-wrong")).rejects.toThrow("refused the API key");
  expect([await check("aging"), await check("new"), server.seen.length]).toEqual([
    ["aging will be shut down on 2999-01-02."],
    [],
    0,
  ]);
  expect([await check("unlisted"), server.seen.length]).toEqual([[], 1]);
});

test("Ollama's failure to read a call is a broken reply, whatever the call said", async () => {
  const message = `error parsing tool call: raw='{"pattern": "context_size', err=unexpected end of JSON input`;
  expect(await replyTo({ status: 500, error: { message } })).toMatchObject({ cutOff: true, calls: [] });
});

test("what goes back in the history is what a strict server takes", async () => {
  const loose = [
    { function: { name: "look", arguments: { at: 1 } } },
    { id: "", function: { name: "look", arguments: "" } },
  ];
  const { calls, original } = await replyTo(chat({ tool_calls: loose }));
  expect(calls.map((made) => made.arguments)).toEqual(['{"at":1}', "{}"]);
  expect(new Set(["", ...calls.map(({ id }) => id)]).size).toBe(3);
  expect(original.items).toMatchObject([{ tool_calls: calls.map(({ id, ...made }) => ({ id, function: made })) }]);
  expect((await replyTo(chat({ content: "Hm.", tool_calls: [] }))).original.items).toEqual([
    { role: "assistant", content: "Hm." },
  ]);

  const whole = [{ type: "reasoning" }, { type: "function_call", call_id: "1", name: "look", arguments: "{}" }];
  const cut = await replyTo(responded([...whole, { type: "reasoning" }], { status: "incomplete" }), "responses");
  expect(cut.original.items).toEqual(whole);
});

test("a proxy is used, except for this machine's own names", async () => {
  const server = await startModelServer([{ text: "Far." }, { text: "Near." }]);
  const { port } = new URL(server.baseUrl);
  const tunnels: unknown[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(Number(port), "127.0.0.1")).pipe(socket);
  });
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    proxy.close();
  });
  vi.stubEnv("http_proxy", `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");

  // The same server, under a name that is not exempt.
  const far = modelsAt({ ...server, baseUrl: `http://[::ffff:7f00:1]:${port}/v1` })({ name: "plain" });
  expect((await far.complete(REQUEST)).text).toBe("Far.");
  expect((await modelsAt(server)({ name: "plain" }).complete(REQUEST)).text).toBe("Near.");
  expect(tunnels).toHaveLength(1);
});
