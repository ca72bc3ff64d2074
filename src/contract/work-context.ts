import type { Client } from "./client.js";
import type { Supervision } from "./progress.js";
import type { RunEvent } from "./run-events.js";

/** The context of a long operation, whether a command line, a request or a job started it. */
export interface WorkContext extends Supervision {
  home: string;
  /** The caller's folder. Without one, `repo` can only be the name of an indexed repository. */
  cwd: string | undefined;
  /** Answers queries about the indexed code and history. */
  client: Client;
  /** The address that `client` talks to, unless it reads the indexes under `home`. */
  server?: string | undefined;
  /** Whether a patch comes from the user's own command line. */
  trusted: boolean;
  onEvent?: ((event: RunEvent) => void) | undefined;
}
