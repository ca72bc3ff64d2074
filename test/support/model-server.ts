import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Reply {
  text?: string;
  /** Arguments given as a string are sent as they are. */
  calls?: [name: string, input: object | string][];
  cutOff?: boolean;
  /** An HTTP failure in place of a reply. */
  status?: number;
  error?: { message: string; code?: string; type?: string };
  headers?: Record<string, string>;
  /** Sent as it is, with `status` or 200. */
  body?: object;
  /** Never answers. */
  hang?: boolean;
}

interface Item {
  role?: string;
  type?: string;
  content?: string;
  output?: string;
  id?: string;
  call_id?: string;
  tool_call_id?: string;
  encrypted_content?: string;
  tool_calls?: { id: string; function: { arguments: string }; extra_content?: object }[];
}

interface ToolShape {
  name: string;
  strict?: boolean;
  parameters: { properties: Record<string, unknown> };
}

interface Body extends Record<string, unknown> {
  model: string;
  messages?: Item[];
  input?: Item[];
  instructions?: string;
  tools: (ToolShape & { function?: ToolShape })[];
}

export interface Seen {
  path: string;
  body: Body;
  tools: string[];
  /** Everything that the model was told, and the last part of it. */
  text: string;
  last: string;
}

export const KEY = "sk-test-4f9a1c77e2b0";
const SIGNATURE = { google: { thought_signature: "c2lnbmVk" } };

function parses(text: string) {
  try {
    return Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** What real servers refuse in Chat Completions. */
function chatViolation({ model, messages = [], max_tokens: length }: Body) {
  if (model === "o-series" && length) return "'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
  if (model.startsWith("reasoning")) return "Function tools are not supported for this model here. Use /v1/responses.";
  let unanswered: string[] = [];
  for (const [index, { role, tool_calls: calls = [], tool_call_id: answers }] of messages.entries()) {
    if (role === "tool" && unanswered.shift() !== answers) return "A tool message answers no call.";
    if (role !== "tool" && unanswered.length > 0) return "A tool call has no answer.";
    if (role === "user" && ["user", "tool"].includes(messages[index - 1]?.role ?? "")) return "Roles must alternate.";
    if (calls.some((call) => !call.extra_content)) return "Function call is missing a thought_signature.";
    if (calls.some((call) => !parses(call.function.arguments))) return "A call in the history is not JSON.";
    if (role === "assistant") unanswered = calls.map(({ id }) => id);
  }
  return messages.at(-1)?.role === "assistant" || unanswered.length > 0
    ? "The last turn is not the user's."
    : undefined;
}

function responsesViolation(body: Body) {
  const { model, input = [], tools } = body;
  const reasons = model.startsWith("reasoning");
  const refused = ["temperature", "stop", "max_tokens"].find((name) => name in body);
  if (reasons && refused) return `Unsupported parameter: '${refused}'.`;
  if (!reasons && body.include) return "Encrypted content is not supported with this model.";
  if (tools.some(({ strict }) => strict !== false)) return "A strict schema must require every property.";
  const calls = input.filter(({ type }) => type === "function_call");
  const answered = input.filter(({ type }) => type === "function_call_output").map((item) => item.call_id);
  if (calls.some((call) => !answered.includes(call.call_id))) return "No tool output found for a function call.";
  const thoughts = input.filter((item) => item.encrypted_content).length;
  return reasons && calls.length > 0 && thoughts === 0 ? "A function call came without its reasoning item." : undefined;
}

function completion(path: string, body: Body, { text, calls = [], cutOff }: Reply, turn: number) {
  const written = calls.map(([name, input], index) => ({
    id: `call_${turn}_${index}`,
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  if (path.endsWith("/responses")) {
    const output = [
      ...(body.include ? [{ type: "reasoning", id: `rs_${turn}`, summary: [], encrypted_content: "c2VjcmV0" }] : []),
      ...(text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : []),
      ...written.map((call) => ({ type: "function_call", call_id: call.id, ...call.function })),
    ];
    const status = cutOff ? "incomplete" : "completed";
    return { object: "response", status, output, usage: { input_tokens: 1000, output_tokens: 100 } };
  }
  const toolCalls = written.map((call) => ({ ...call, type: "function", extra_content: SIGNATURE }));
  const message = { role: "assistant", content: text ?? null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
  const choices = [{ message, finish_reason: cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop" }];
  return { choices, usage: { prompt_tokens: 1000, completion_tokens: 100 } };
}

/** A loopback endpoint that plays the replies in order, and refuses what real endpoints refuse. */
export async function startModelServer(
  script: (Reply | ((request: Seen) => Reply))[],
  models: object[] = [{ id: "scripted" }, { id: "writer" }],
) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const send = (status: number, value: object, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const path = request.url ?? "";
    const key = request.headers.authorization?.replace("Bearer ", "");
    if (key !== KEY) return send(401, { error: { message: `Incorrect API key: ${key}`, code: "invalid_api_key" } });
    if (request.method === "GET") return send(200, { data: models });
    const body = (await json(request)) as Body;
    const violation = path.endsWith("/responses") ? responsesViolation(body) : chatViolation(body);
    if (violation) return send(400, { error: { message: violation } });

    const told = (body.messages ?? body.input ?? []).filter(
      ({ role, output }) => output ?? (role && role !== "assistant"),
    );
    const texts = [body.instructions ?? "", ...told.map((item) => item.content ?? item.output ?? "")];
    const tools = body.tools.map((tool) => (tool.function ?? tool).name);
    seen.push({ path, body, tools, text: texts.join("\n"), last: texts.at(-1)! });
    const next = script[seen.length - 1] ?? {
      status: 400,
      error: { message: `The script has ended, at ${tools.at(-1)}.` },
    };
    const reply = typeof next === "function" ? next(seen.at(-1)!) : next;
    if (reply.hang) return;
    if (reply.body) return send(reply.status ?? 200, reply.body, reply.headers);
    if (reply.status) return send(reply.status, { error: reply.error ?? { message: "Failed." } }, reply.headers);
    return send(200, completion(path, body, reply, seen.length));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { seen, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: KEY };
}

export const call = (name: string, input: object | string = {}): Reply => ({ calls: [[name, input]] });

/** The calls of several replies as one step. */
export const together = (...replies: Reply[]): Reply => ({ calls: replies.flatMap(({ calls }) => calls!) });
