import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { MachineOptions } from "../contract/operations/validation.js";
import type { Target } from "../contract/validation.js";
import { DEFAULT_LIMIT_GIGABYTES } from "./cache/upkeep.js";
import { sandboxWorks } from "./sandbox.js";
import type { Confinement } from "./workspace.js";

/** The settings that this machine's owner chooses. No request can change them. */
export interface Machine {
  home: string;
  jobs: number | undefined;
  accel: "auto" | "kvm" | "tcg";
  cacheBytes: number;
  confine(kind: Target["kind"], trusted: boolean): Promise<Confinement>;
}

export function describeMachine(home: string, options: MachineOptions, role: "user" | "worker"): Machine {
  const expose = (options.expose ?? []).map((path) => resolve(path));
  const missing = expose.find((path) => !existsSync(path));
  if (missing) throw new CallerError("not-found", `${missing} does not exist.`, "Give --expose a file or a folder.");
  let probe: Promise<boolean> | undefined;

  async function confine(kind: Target["kind"], trusted: boolean): Promise<Confinement> {
    // The user's own program runs as it would in their shell. A kernel is sandboxed wherever that is possible,
    // so that trusted patches and others can share one costly tree.
    const inheritsEnvironment = trusted && kind === "program";
    const rest = { inheritsEnvironment, expose, exposesNamedFiles: role === "user" };
    if (inheritsEnvironment || options.unsandboxed) return { sandboxed: false, ...rest };
    probe ??= sandboxWorks();
    const sandboxed = await probe;
    if (sandboxed || trusted) return { sandboxed, ...rest };
    throw new EnvironmentError(
      "missing-tool",
      "A patch that is not your own is built inside bubblewrap, which is missing or may not make namespaces here.",
      "Install it (apt install bubblewrap), or accept the risk with --unsandboxed.",
    );
  }

  const cacheBytes = (options.cacheLimit ?? DEFAULT_LIMIT_GIGABYTES) * 1e9;
  return { home: resolve(home), jobs: options.jobs, accel: options.accel ?? "auto", cacheBytes, confine };
}
