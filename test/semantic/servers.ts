import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll } from "vitest";
import { MODEL_FILES, vectorOf } from "./tiny-model.js";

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

/** A model hub that serves that model under every name. */
export async function hubServer() {
  const { "model.onnx": model, ...tokenizer } = MODEL_FILES;
  const files: Record<string, Buffer> = { ...tokenizer, "onnx/model.onnx": model };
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
