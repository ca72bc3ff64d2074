import type { TargetOptions } from "../contract/operations/validation.js";
import type { Validator } from "../contract/validation.js";
import { createLocalValidator } from "./local-validator.js";
import { describeMachine } from "./machine.js";

/** A validator that works in this process, or through a queue if the options name one. Close it after use. */
export async function openValidator(home: string, options: TargetOptions): Promise<Validator> {
  if (options.queue === undefined) return createLocalValidator(describeMachine(home, options, "user"));
  const { createQueueValidator } = await import("./queue/queue-validator.js");
  return createQueueValidator(options.queue, options.remote);
}
