import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { parseJson } from "../../data/parse-json.js";
import { quote } from "../shell-quote.js";

const MOST_SECONDS = 300;

const reply = z.object({
  id: z.number(),
  return: z.unknown().optional(),
  error: z.object({ desc: z.string() }).optional(),
});
const migration = z.object({ status: z.string().optional(), "error-desc": z.string().optional() });

/** Saves and restores a guest's device state over QMP. Its RAM is backed by a file, and is not migrated. */
export interface Monitor {
  /** Also copies a file from one path to another, as QEMU sees them, while the guest is stopped. */
  save(path: string, copy?: [from: string, to: string]): Promise<void>;
  restore(path: string): Promise<void>;
}

export function openMonitor(socket: Duplex): Monitor {
  const replies = createInterface({ input: socket })
    .on("error", () => {})
    [Symbol.asyncIterator]();
  let id = 0;

  async function execute(command: string, args: object = {}): Promise<unknown> {
    socket.write(`${JSON.stringify({ execute: command, arguments: args, id: ++id })}\n`);
    for (let line = await replies.next(); !line.done; line = await replies.next()) {
      const answer = reply.safeParse(parseJson(line.value)).data;
      if (answer?.error) throw new Error(answer.error.desc);
      if (answer?.id === id) return answer.return;
    }
    throw new Error("QEMU ended");
  }

  async function migrate(command: string, shellCommand: string): Promise<void> {
    await execute("migrate-set-capabilities", { capabilities: [{ capability: "x-ignore-shared", state: true }] });
    await execute(command, { uri: `exec:${shellCommand}` });
    for (;;) {
      const { status, "error-desc": reason } = migration.parse(await execute("query-migrate"));
      if (status === "completed") return;
      if (status === "failed") throw new Error(reason ?? "the migration failed");
      await sleep(3);
    }
  }

  // Adds a timeout, so that a reply that never comes ends in an error too.
  function limited(work: Promise<void>): Promise<void> {
    const timer = setTimeout(() => socket.destroy(new Error("QEMU did not answer")), MOST_SECONDS * 1000);
    return work.finally(() => clearTimeout(timer));
  }

  async function save(path: string, copy?: [string, string]): Promise<void> {
    await execute("qmp_capabilities");
    await execute("stop");
    // The state is read last, so that a copy that fails makes the migration fail.
    await migrate("migrate", `${copy ? `cp ${copy.map(quote).join(" ")} && ` : ""}cat >${quote(path)}`);
    // QEMU waits for cat before it exits, so the file is complete once QEMU has gone.
    await execute("quit").catch(() => {});
  }

  async function restore(path: string): Promise<void> {
    await execute("qmp_capabilities");
    await migrate("migrate-incoming", `cat ${quote(path)}`);
    await execute("cont");
  }

  return { save: (path, copy) => limited(save(path, copy)), restore: (path) => limited(restore(path)) };
}
