import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import type { Message, Model, ModelRequest, ModelSettings } from "../../src/agent/model/model.js";

const KEY = "key-for-tests";
const REQUEST: ModelRequest = {
  instructions: "Research.",
  messages: [{ role: "user", text: "Why?" }],
  tools: [{ name: "look", description: "Looks.", parameters: { type: "object", properties: {} } }],
};

/** A model whose provider gives these bodies in order. A body with a numeric `status` is a failure. */
async function answering(settings: ModelSettings, bodies: object[]) {
  const seen: { path: string; headers: IncomingHttpHeaders; body: Record<string, unknown> }[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ path: request.url!, headers: request.headers, body: JSON.parse((await text(request)) || "{}") });
    const { status = 200, ...body } = bodies[seen.length - 1] as { status?: number };
    response.writeHead(status, { "content-type": "application/json", "retry-after": "0" }).end(JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const access = { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, apiKey: KEY };
  return { seen, model: modelsAt({ anthropic: access, gemini: access })(settings) };
}

async function twoTurns(model: Model) {
  const reply = await model.complete(REQUEST);
  const answers = reply.calls.map((call): Message => ({ role: "tool", call, text: "A bug." }));
  await model.complete({ ...REQUEST, messages: [...REQUEST.messages, { role: "assistant", reply }, ...answers] });
  return reply;
}

const CLAUDE = { name: "claude-example" };
const blocks = [
  { type: "thinking", thinking: "Hm.", signature: "c2lnbmVk" },
  ...["a", "b"].map((id) => ({ type: "tool_use", id, name: "look", input: { at: 1 } })),
];
const usage = { input_tokens: 5, cache_read_input_tokens: 80, cache_creation_input_tokens: 15, output_tokens: 30 };
const message = {
  content: blocks,
  stop_reason: "tool_use",
  usage: { ...usage, output_tokens_details: { thinking_tokens: 20 } },
};
const failure = (status: number, type: string, words: string) => ({
  status,
  type: "error",
  error: { type, message: words },
});

test("Claude is asked to cache and think, gets its signed blocks back, and has all its tokens counted", async () => {
  const { model, seen } = await answering({ ...CLAUDE, reasoningEffort: "high" }, [message, message]);
  expect(await twoTurns(model)).toMatchObject({
    inputTokens: 100,
    cachedTokens: 80,
    outputTokens: 30,
    reasoningTokens: 20,
  });
  expect(seen[1]).toMatchObject({
    path: "/v1/messages",
    headers: { authorization: `Bearer ${KEY}` },
    body: {
      cache_control: { type: "ephemeral" },
      thinking: { type: "adaptive" },
      output_config: { effort: "high" },
      messages: [
        { role: "user" },
        { role: "assistant", content: blocks },
        { role: "user", content: ["a", "b"].map((id) => ({ type: "tool_result", tool_use_id: id })) },
      ],
    },
  });
});

test("Claude's overload is retried, and a model without adaptive thinking is asked without", async () => {
  const refusing = failure(400, "invalid_request_error", "adaptive thinking is not supported on this model");
  const { model, seen } = await answering(CLAUDE, [failure(529, "overloaded_error", "Overloaded"), refusing, message]);
  await model.complete(REQUEST);
  expect(seen.map(({ body }) => "thinking" in body)).toEqual([true, true, false]);
});

const GEMINI = { name: "gemini-example" };
const parts = [
  { text: "Hm.", thought: true },
  { functionCall: { name: "look", args: { at: 1 } }, thoughtSignature: "c2lnbmVk" },
];
const usageMetadata = {
  promptTokenCount: 100,
  cachedContentTokenCount: 80,
  candidatesTokenCount: 10,
  thoughtsTokenCount: 20,
};
const generated = { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata };

test("Gemini gets its signatures back, and its thinking is counted", async () => {
  const { model, seen } = await answering({ ...GEMINI, reasoningEffort: "low" }, [generated, generated]);
  expect(await twoTurns(model)).toMatchObject({
    text: "",
    inputTokens: 100,
    cachedTokens: 80,
    outputTokens: 30,
    reasoningTokens: 20,
  });
  expect(seen[1]).toMatchObject({
    path: "/v1beta/models/gemini-example:generateContent",
    headers: { "x-goog-api-key": KEY },
    body: {
      generationConfig: { thinkingConfig: { thinkingLevel: "LOW" } },
      contents: [
        { role: "user" },
        { role: "model", parts },
        { role: "user", parts: [{ functionResponse: { name: "look" } }] },
      ],
    },
  });
});

test.each<[string, ModelSettings, object, RegExp]>([
  ["Claude's refusal", CLAUDE, { ...message, stop_reason: "refusal" }, /declined the request/],
  ["Claude's bad key", CLAUDE, failure(401, "authentication_error", "invalid x-api-key"), /ANTHROPIC_API_KEY/],
  [
    "Gemini's block",
    GEMINI,
    { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } },
    /declined the request: PROHIBITED/,
  ],
  ["Gemini's bad key", GEMINI, { status: 400, error: { message: "API key not valid." } }, /GEMINI_API_KEY/],
])("%s ends the call, and is sent once", async (_name, settings, body, words) => {
  const { model, seen } = await answering(settings, [body]);
  await expect(model.complete(REQUEST)).rejects.toMatchObject({ exitCode: 3, message: expect.stringMatching(words) });
  expect(seen).toHaveLength(1);
});

test.each([CLAUDE, GEMINI])("$name is looked up without a paid call, and needs its own key", async (settings) => {
  const { model, seen } = await answering(settings, [failure(404, "not_found_error", "No such model")]);
  await expect(model.check()).rejects.toThrow(`did not serve ${settings.name}`);
  expect(seen[0]!.path).toMatch(new RegExp(`/models/${settings.name}$`));
  expect(() => modelsAt({ apiKey: "sk-for-openai" })(settings)).toThrow(/Set (ANTHROPIC|GEMINI)_API_KEY/);
});
