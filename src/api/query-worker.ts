import { getPriority, setPriority } from "node:os";
import { Piscina } from "piscina";
import { type Failure, FaultlineError, failureOf } from "../contract/errors.js";
import type { QueryInput, QueryName } from "../contract/queries.js";
import { createEvidence } from "../evidence/evidence.js";

export interface WorkerSettings {
  home: string;
  cwd: string | undefined;
  niceness: number;
}

export interface QueryTask {
  name: QueryName;
  input: Record<string, unknown>;
}

export type QueryReply = string | { failure: Failure; stack: string | undefined };

const { home, cwd, niceness }: WorkerSettings = Piscina.workerData;
// On Linux a priority belongs to one thread; elsewhere this would slow the whole server.
if (process.platform === "linux") setPriority(Math.min(19, getPriority() + niceness));
const evidence = createEvidence({ home, cwd });

export default async function answer({ name, input }: QueryTask): Promise<QueryReply> {
  try {
    return JSON.stringify(await evidence.ask(name, input as QueryInput<QueryName>));
  } catch (error) {
    return { failure: failureOf(error), stack: error instanceof FaultlineError ? undefined : (error as Error).stack };
  }
}
