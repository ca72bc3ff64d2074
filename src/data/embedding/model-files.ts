import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Response } from "undici";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import { lockFolder } from "../file-lock.js";

export const DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2";

/** Each file of a model's folder, with the places in a hub repository where it may be, best first. */
const SOURCES = {
  "tokenizer.json": ["tokenizer.json"],
  "tokenizer_config.json": ["tokenizer_config.json"],
  "model.onnx": ["onnx/model_quantized.onnx", "onnx/model.onnx"],
};
const STALL_MILLISECONDS = 20_000;

export function modelFolder(home: string, model: string): string {
  // The name becomes a path and may come from an index made elsewhere, so only OWNER/NAME is accepted.
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(model)) return join(home, "models", model);
  throw new CallerError(
    "bad-input",
    `"${model}" is not the name of a Hugging Face model.`,
    `Give one such as ${DEFAULT_MODEL}, or add --embedding-url if an endpoint serves it.`,
  );
}

export function hasModel(home: string, model: string): boolean {
  return Object.keys(SOURCES).every((file) => existsSync(join(modelFolder(home, model), file)));
}

/** Downloads a model unless it is here. Its folder appears whole or not at all. */
export async function ensureModel(home: string, model: string, supervision: Supervision): Promise<void> {
  if (hasModel(home, model)) return;
  const folder = modelFolder(home, model);
  if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? "")) {
    const problem = `The embedding model ${model} is not downloaded, and HF_HUB_OFFLINE is set.`;
    throw new EnvironmentError("unreachable", problem, `Unset it, or copy the model to ${folder}.`);
  }

  const staging = join(dirname(folder), ".download");
  await mkdir(dirname(folder), { recursive: true });
  const unlock = await lockFolder(join(home, "models"), "download", supervision);
  try {
    if (hasModel(home, model)) return;
    await mkdir(staging, { recursive: true });
    await download(model, staging, folder, supervision);
    await rm(folder, { recursive: true, force: true });
    await rename(staging, folder);
  } finally {
    await rm(staging, { recursive: true, force: true });
    unlock();
  }
}

async function download(model: string, staging: string, folder: string, supervision: Supervision): Promise<void> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const { signal, onProgress } = supervision;
  const message = `downloading ${model} from ${hub.replace(/\/\/[^/]*@/, "//")} to ${folder}`;
  onProgress?.({ stage: "model", message });

  const stalled = new AbortController();
  const watchdog = setTimeout(() => stalled.abort(new Error("the server stopped answering")), STALL_MILLISECONDS);
  const stop = signal ? AbortSignal.any([signal, stalled.signal]) : stalled.signal;

  // undici is used because Node's own fetch ignores HTTPS_PROXY.
  const { fetch, EnvHttpProxyAgent } = await import("undici");
  const dispatcher = new EnvHttpProxyAgent();
  const get = (place: string): Promise<Response> =>
    fetch(`${hub}/${model}/resolve/main/${place}`, { dispatcher, signal: stop });

  async function* watched(response: Response): AsyncGenerator<Uint8Array> {
    const total = Math.ceil(Number(response.headers.get("content-length")) / 1e6);
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      watchdog.refresh();
      bytes += chunk.length;
      if (total > 1) onProgress?.({ stage: "model", message: "MB", done: Math.ceil(bytes / 1e6), total });
      yield chunk;
    }
  }

  try {
    for (const [file, places] of Object.entries(SOURCES)) {
      const response = await firstFound(places, get);
      await writeFile(join(staging, file), watched(response), { flush: true });
    }
  } catch (error) {
    signal?.throwIfAborted();
    const { message: reason } = ((error as Error).cause ?? error) as Error;
    throw new EnvironmentError(
      "unreachable",
      `The embedding model ${model} could not be downloaded (${reason || "no connection"}).`,
      `Check its name and the network, set HF_ENDPOINT to a mirror, or copy the model to ${folder}.`,
    );
  } finally {
    clearTimeout(watchdog);
    await dispatcher.destroy();
  }
}

async function firstFound(places: string[], get: (place: string) => Promise<Response>): Promise<Response> {
  for (const place of places) {
    const response = await get(place);
    // A captive portal answers every URL with its own page, so HTML counts as a failure.
    const isPage = response.headers.get("content-type")?.startsWith("text/html");
    if (response.ok && !isPage) return response;
    await response.body?.cancel();
    if (response.status !== 404) throw new Error(`${place}: ${response.ok ? "a web page" : `HTTP ${response.status}`}`);
  }
  throw new Error(`there is no ${places.join(" or ")}`);
}
