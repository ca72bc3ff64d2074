import { cache, cleanCache } from "../../contract/operations/cache.js";
import { defineCommand } from "../command.js";

export const cacheCommands = [
  defineCommand({
    name: "cache",
    operation: cache,
    run: async (_, { home }) => (await import("../../lab/cache/upkeep.js")).describeCache(home),
  }),
  defineCommand({
    name: "cache clean",
    operation: cleanCache,
    run: async (_, { home }) => (await import("../../lab/cache/upkeep.js")).cleanCache(home),
  }),
];
