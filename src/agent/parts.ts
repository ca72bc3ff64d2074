import type { Client } from "../contract/client.js";
import type { Supervision } from "../contract/progress.js";
import type { RunEvent } from "../contract/run-events.js";
import type { Target, Validator } from "../contract/validation.js";
import type { ModelProvider } from "./model/model.js";

/** The dependencies of `ask`. `onProgress` reports the validator's builds and boots, and `onEvent` everything else. */
export interface ResearchParts extends Supervision {
  client: Client;
  /** Called only if the input names a model. */
  models: ModelProvider;
  /** Where runs are saved. */
  home: string;
  onEvent?: ((event: RunEvent) => void) | undefined;
}

export interface FixParts extends ResearchParts {
  /** The folder of the repository that the input's `repo` names. It is only read. */
  repository: string;
  validator: Validator;
  /** Read from the input's target fields by the caller. Without one, nothing is built. */
  target: Target | undefined;
}
