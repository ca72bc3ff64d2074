import { EnvironmentError } from "../contract/errors.js";
import type { TargetOptions } from "../contract/operations/validation.js";
import type { Validator } from "../contract/validation.js";

/** A validator that works in this process, or through a queue if the options name one. Close it after use. */
export async function openValidator(_home: string, _options: TargetOptions): Promise<Validator> {
  throw new EnvironmentError("missing-tool", "Validation is not built yet.", "Try a later version.");
}
