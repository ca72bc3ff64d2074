import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { Pool } from "undici";
import { z } from "zod";

const UNLIMITED = 10_000_000;
const answer = z.object({
  Result: z.object({ Files: z.array(z.object({ LineMatches: z.array(z.unknown()) })).nullable() }),
});

export interface Zoekt {
  /** Returns the reply's text. */
  search(pattern: string): Promise<string>;
  stop(): Promise<void>;
}

/** By default zoekt leaves out files over 2 MB, and those with many trigrams. */
export const zoektIndexCommand = (folder: string, checkout: string): string[] => [
  ...["zoekt-index", "-index", folder, "-disable_ctags"],
  ...["-file_limit", String(2 ** 26), "-max_trigram_count", "1000000", checkout],
];

export const linesIn = (reply: string): number =>
  (answer.parse(JSON.parse(reply)).Result.Files ?? []).reduce((sum, file) => sum + file.LineMatches.length, 0);

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A real `zoekt-webserver`, once it has loaded every shard, and a client that keeps its connections. */
export async function startZoekt(folder: string): Promise<Zoekt> {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn("zoekt-webserver", ["-index", folder, "-listen", address, "-rpc"], { stdio: "ignore" });
  await once(child, "spawn");
  const connections = new Pool(`http://${address}`);

  async function search(pattern: string): Promise<string> {
    const exact = pattern.replace(/^\(\?i\)/, "");
    const Q = `case:${exact === pattern ? "yes" : "no"} content:${JSON.stringify(exact)}`;
    const Opts = { ShardMaxMatchCount: UNLIMITED, TotalMaxMatchCount: UNLIMITED };
    const reply = await connections.request({ path: "/api/search", method: "POST", body: JSON.stringify({ Q, Opts }) });
    return reply.body.text();
  }

  // While shards are loading, zoekt counts them as crashed.
  while (!(await search("loaded").catch(() => "")).includes('"Crashes":0')) await setTimeout(500);
  return {
    search,
    async stop() {
      await connections.close();
      child.kill();
    },
  };
}
