// Native libraries that cannot live in a worker thread run in a child process. LanceDB and ONNX Runtime both bring
// down the whole process when a thread that uses them is stopped, which is how the server ends a late query.
import { type ChildProcess, fork } from "node:child_process";
import { packageFile } from "./package-file.js";

type Functions = Record<string, (...parameters: never[]) => Promise<unknown>>;
type Request = { id: number; name: string; parameters: never[] };
type Reply = { id: number; result: unknown } | { id: number; error: string };

interface Running {
  child: ChildProcess;
  waiting: Map<number, { resolve(result: unknown): void; reject(error: Error): void }>;
}

/** The parent's end. The process starts when first called, and again after it has ended. */
export class SideProcess<Served extends Functions> {
  readonly #script: string;
  #running: Running | undefined;
  #lastId = 0;

  /** `script` is a module under `dist/` that calls `serveParent`. */
  constructor(script: string) {
    this.#script = packageFile(script);
  }

  async call<Name extends keyof Served & string>(
    name: Name,
    ...parameters: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>> {
    const { child, waiting } = this.#running ?? this.#start();
    const id = ++this.#lastId;
    child.ref();
    child.channel?.ref();
    try {
      const result = await new Promise((resolve, reject) => {
        waiting.set(id, { resolve, reject });
        child.send({ id, name, parameters });
      });
      return result as Awaited<ReturnType<Served[Name]>>;
    } finally {
      waiting.delete(id);
      // An idle child must not keep a command from ending.
      if (waiting.size === 0) {
        child.unref();
        child.channel?.unref();
      }
    }
  }

  /** Kills the child process. Pending calls fail. */
  stop(): void {
    this.#running?.child.kill("SIGKILL");
    this.#running = undefined;
  }

  #start(): Running {
    // Standard error is dropped because the libraries log to it, and their failures come back as replies.
    const child = fork(this.#script, {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const running: Running = { child, waiting: new Map() };
    const fail = (error: Error): void => {
      if (this.#running === running) this.stop();
      for (const { reject } of running.waiting.values()) reject(error);
    };
    child.on("error", fail);
    child.on("exit", (code, signal) => fail(new Error(`its process ended with ${signal ?? `status ${code}`}`)));
    child.on("message", (reply: Reply) => {
      const call = running.waiting.get(reply.id);
      if ("error" in reply) call?.reject(new Error(reply.error));
      else call?.resolve(reply.result);
    });
    this.#running = running;
    return running;
  }
}

/** The child's end. */
export function serveParent(functions: Functions): void {
  // Ctrl-C is left to the parent. If the parent dies its locks are released, so the child dies before it writes more.
  process.on("SIGINT", () => {});
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  process.on("message", async ({ id, name, parameters }: Request) => {
    let reply: Reply;
    try {
      reply = { id, result: await functions[name]?.(...parameters) };
    } catch (error) {
      reply = { id, error: (error as Error).message.replace(/\s+/g, " ").slice(0, 300) };
    }
    process.send?.(reply, () => {});
  });
}
