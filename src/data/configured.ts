import { CallerError } from "../contract/errors.js";
import type { TargetOptions } from "../contract/operations/validation.js";
import { NONE, type RepoConfig, readUserConfig, repoConfig } from "./user-config.js";

export function laidOver<Input extends object>(base: object, input: Input): Input {
  return { ...base, ...Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined)) } as Input;
}

/** Fills the input's unset options from the target that it names, or else from the default target. */
export function withTarget<Input extends TargetOptions & { target?: string | undefined }>(
  input: Input,
  { targets, defaultTarget }: RepoConfig,
): Input {
  const describesItsOwn = (input.config ?? input.kernel ?? input.build) !== undefined;
  const name = input.target ?? (describesItsOwn ? undefined : defaultTarget);
  if (name === undefined || name === NONE) return input;
  const target = targets.get(name);
  if (target) return laidOver(target, { ...input, target: name });
  throw new CallerError("not-found", `The config file has no target "${name}" for this repository.`, choices(targets));
}

export function choices(targets: RepoConfig["targets"]): string {
  if (targets.size === 0) return "Add one to the config file: see docs/configuration.md.";
  return `Name one of its targets: ${[...targets.keys()].join(", ")}.`;
}

/** Fills the input's unset model settings from the config file. */
export function withModel<Input extends { model?: string | undefined }>(input: Input, config: RepoConfig): Input {
  const { baseUrl: _, ...settings } = config.model;
  const merged = laidOver(settings, input);
  return merged.model === NONE ? { ...merged, model: undefined, synthesisModel: undefined } : merged;
}

/** As `withTarget`, but reads the repository's targets from the config file first. */
export async function withConfiguredTarget<Input extends TargetOptions & { target?: string | undefined }>(
  input: Input,
  repo: string,
): Promise<Input> {
  return withTarget(input, repoConfig(await readUserConfig(), repo));
}
