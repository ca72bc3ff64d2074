// The input tokens of runs over a relay, and how many of them a provider's prompt cache could not have served.
// npx tsx bench/relay-tokens.ts FOLDER...
// Each folder holds one run's Chat Completions requests, as NUMBER.request.json. A token is four characters.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

const request = z.object({ tools: z.array(z.unknown()), messages: z.array(z.unknown()) });

/** A cache serves the tools and the whole messages with which an earlier request of the run began too. */
function count(folder: string): { calls: number; input: number; uncached: number } {
  const names = readdirSync(folder).filter((name) => name.endsWith(".request.json"));
  const prefixes = new Set<string>();
  const total = { calls: names.length, input: 0, uncached: 0 };
  for (const name of names.sort()) {
    const { tools, messages } = request.parse(JSON.parse(readFileSync(join(folder, name), "utf8")));
    let prefix = "";
    for (const part of [tools, ...messages].map((value) => JSON.stringify(value))) {
      prefix += part;
      total.input += part.length / 4;
      if (!prefixes.has(prefix)) total.uncached += part.length / 4;
      prefixes.add(prefix);
    }
  }
  return total;
}

const runs = process.argv.slice(2).map((folder) => ({ folder, ...count(folder) }));
const sum = (field: "calls" | "input" | "uncached"): number => runs.reduce((all, run) => all + run[field], 0);
const all = { folder: "all", calls: sum("calls"), input: sum("input"), uncached: sum("uncached") };
for (const { folder, calls, input, uncached } of [...runs, all]) {
  console.log(`${folder}: ${calls} calls, ${Math.round(input)} tokens in, ${Math.round(uncached)} uncached`);
}
