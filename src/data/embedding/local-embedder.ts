import { EnvironmentError } from "../../contract/errors.js";
import { SideProcess } from "../side-process.js";
import type { Embedder } from "./embedder.js";
import type { ModelFunctions } from "./model-process.js";

/** At most about half a second of work, so that processes share the load evenly and cancelling is quick. */
const CHARACTERS_PER_REQUEST = 3000;

function splitIntoRequests(texts: string[]): string[][] {
  const requests: string[][] = [];
  let room = 0;
  for (const text of texts) {
    if (room <= 0) {
      requests.push([]);
      room = CHARACTERS_PER_REQUEST;
    }
    requests.at(-1)?.push(text);
    room -= text.length + 8;
  }
  return requests;
}

/** Runs the ONNX model in a folder, in as many single-threaded processes as the work needs, up to `processes`. */
export function localEmbedder(folder: string, processes: number): Embedder {
  const runners = Array.from(
    { length: processes },
    () => new SideProcess<ModelFunctions>("dist/data/embedding/model-process.js"),
  );

  async function run(runner: SideProcess<ModelFunctions>, texts: string[]): Promise<Float32Array[]> {
    try {
      return await runner.call("embed", folder, texts);
    } catch (error) {
      runner.stop();
      if ((error as Error).message.includes("onnxruntime_binding.node")) {
        const problem = `This install has no ONNX Runtime that runs here (${process.platform}, ${process.arch}).`;
        const remedy = "If it was packed on another platform, install from a git URL. Else embed with --embedding-url.";
        throw new EnvironmentError("missing-tool", problem, remedy);
      }
      throw new EnvironmentError(
        "tool-failed",
        `The embedding model in ${folder} cannot be run (${(error as Error).message}).`,
        "Delete that folder to download it again, or embed with --embedding-url.",
      );
    }
  }

  return {
    async embed(texts, signal) {
      const waiting = [...splitIntoRequests(texts).entries()];
      const results: Float32Array[][] = [];
      async function drain(runner: SideProcess<ModelFunctions>): Promise<void> {
        for (let next = waiting.shift(); next; next = waiting.shift()) {
          signal?.throwIfAborted();
          const [place, request] = next;
          results[place] = await run(runner, request);
        }
      }
      // Emptying the queue stops the other runners when one fails.
      await Promise.all(runners.map(drain)).finally(() => waiting.splice(0));
      return results.flat();
    },
    close() {
      for (const runner of runners) runner.stop();
    },
  };
}
