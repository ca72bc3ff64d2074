import { getPriority, setPriority } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Piscina } from "piscina";
import { type Failure, FaultlineError, failureOf } from "../contract/errors.js";
import type { QueryInput, QueryName } from "../contract/queries.js";
import type { WorktreeStatus } from "../data/git/status.js";
import { loadExpander } from "../evidence/symbols/made-definitions.js";
import { createEvidence } from "./evidence.js";
import type { Lane, LaneName } from "./lanes.js";

export interface WorkerSettings extends Pick<Lane, "niceness" | "handOver" | "handOverInCrowd" | "loadsParser"> {
  home: string;
  cwd: string | undefined;
}

export interface QueryTask {
  name: QueryName;
  input: Record<string, unknown>;
  /** True if other queries are running in the same lane. */
  crowded?: boolean;
  fromBusyClient: boolean;
  status?: WorktreeStatus | undefined;
}

export type QueryReply = string | { handTo: LaneName } | { failure: Failure; stack: string | undefined };

const { home, cwd, niceness, loadsParser, ...lane }: WorkerSettings = Piscina.workerData;
// Only Linux sets niceness per thread; elsewhere this would slow the whole server.
if (process.platform === "linux") setPriority(Math.min(19, getPriority() + niceness));
const evidence = createEvidence({ home, cwd });
if (loadsParser) await loadExpander();
const NO_PATIENCE = AbortSignal.abort();

export default async function answer({ name, input, crowded, fromBusyClient, status }: QueryTask): Promise<QueryReply> {
  // Yield once: the pool runs tasks back to back, and native buffers and timers are freed only when the event loop
  // turns.
  await setImmediate();
  const handOver = (crowded && lane.handOverInCrowd) || lane.handOver;
  const patience = (fromBusyClient && handOver?.ofBusyClientAfterMs) || handOver?.afterMs;
  const signal = handOver && (patience ? AbortSignal.timeout(patience) : NO_PATIENCE);
  try {
    return JSON.stringify(
      await evidence.ask(name, input as QueryInput<QueryName>, { signal, oneThread: crowded, status }),
    );
  } catch (error) {
    if (handOver && signal?.aborted && [error, (error as Error).cause].includes(signal.reason))
      return { handTo: handOver.to };
    return { failure: failureOf(error), stack: error instanceof FaultlineError ? undefined : (error as Error).stack };
  }
}
