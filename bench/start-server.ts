import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Pool } from "undici";
import { MAIN_FILE } from "./processes.js";

export interface Server {
  url: string;
  pid: number | undefined;
  /** Returns the reply's text, and throws unless its status is 200. With a body it is a POST. */
  send(route: string, parameters?: Record<string, string>, body?: string): Promise<string>;
  /** Another client, with a connection of its own. */
  connect(): Server["send"];
  stop(): Promise<void>;
}

/** A real `faultline serve`, and a client that keeps its connections. `scope` goes with every request. */
export async function startServer(home: string, scope: Record<string, string> = {}): Promise<Server> {
  const args = [MAIN_FILE, "serve", "--port", "0", "--json", "--home", home];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error("The server did not start.");
  const { url } = JSON.parse(line);
  const pools: Pool[] = [];

  function connect(): Server["send"] {
    const connections = new Pool(url);
    pools.push(connections);
    return async (route, parameters, body) => {
      const path = `${route}?${new URLSearchParams({ ...scope, ...parameters })}`;
      const reply = await connections.request({ path, method: body ? "POST" : "GET", body });
      const text = await reply.body.text();
      if (reply.statusCode !== 200) throw new Error(`${path}: ${text}`);
      return text;
    };
  }

  return {
    url,
    pid: child.pid,
    send: connect(),
    connect,
    async stop() {
      await Promise.all(pools.map((pool) => pool.close()));
      child.kill();
      await exited;
    },
  };
}
