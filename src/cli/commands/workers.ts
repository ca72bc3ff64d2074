import { cache, cleanCache, worker } from "../../contract/operations/workers.js";
import { defineCommand } from "../command.js";

export const workerCommand = defineCommand({
  name: "worker",
  operation: worker,
  async run(input, session) {
    const { signal, onProgress } = session.supervise();
    const { runWorker } = await import("../../validator/queue/worker.js");
    await runWorker(session.home, input, signal, (message) => onProgress({ stage: "worker", message }));
    return undefined;
  },
});

export const cacheCommands = [
  defineCommand({
    name: "cache",
    operation: cache,
    run: async (_, { home }) => (await import("../../validator/cache/upkeep.js")).describeCache(home),
  }),
  defineCommand({
    name: "cache clean",
    operation: cleanCache,
    run: async (_, { home }) => (await import("../../validator/cache/upkeep.js")).cleanCache(home),
  }),
];
