import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { parseInput } from "../contract/fields.js";
import { patchFields, researchFields } from "../contract/operations/research.js";
import { DISK_SIZE, type TargetOptions, targetOptions } from "../contract/operations/validation.js";
import { requireJson } from "./parse-json.js";
import { readText } from "./read-text.js";

const MAX_FILE_BYTES = 2 ** 20;

/** The name that asks for no target, or no model, where the config file gives one. */
export const NONE = "none";

const { model, modelApi, temperature, reasoningEffort, maxOutputTokens } = researchFields;
const modelSettings = z.strictObject({
  baseUrl: z.url({ protocol: /^https?$/ }).optional(),
  model,
  synthesisModel: patchFields.synthesisModel,
  modelApi,
  temperature,
  reasoningEffort,
  maxOutputTokens,
});
export type ModelSettings = z.infer<typeof modelSettings>;

const namedTarget = targetOptions
  .strict()
  .refine(
    ({ config, kernel, build }) => (config === undefined) !== ((kernel ?? build) === undefined),
    'give either "config" or "build", or "kernel" for a module',
  );

const repoSettings = z
  .strictObject({
    ...modelSettings.shape,
    targets: z.record(z.string(), namedTarget).default({}),
    defaultTarget: z.string().optional(),
  })
  .refine(({ targets }) => !(NONE in targets), `no target may be named "${NONE}"`)
  .refine(
    ({ targets, defaultTarget = NONE }) => defaultTarget === NONE || Object.hasOwn(targets, defaultTarget),
    "defaultTarget is not among its targets",
  );

export const userConfig = z.strictObject({
  ...modelSettings.shape,
  repos: z.record(z.string(), repoSettings).default({}),
});
export type UserConfig = z.infer<typeof userConfig>;

/** What the config file says of one repository, with its paths made absolute. */
export interface RepoConfig {
  model: ModelSettings;
  targets: Map<string, TargetOptions>;
  defaultTarget: string | undefined;
}

export function configPath(): string {
  const configFolder = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  return resolve(process.env.FAULTLINE_CONFIG || join(configFolder, "faultline", "config.json"));
}

/** Having no file is the same as having an empty one, unless FAULTLINE_CONFIG names it. */
export async function readUserConfig(): Promise<UserConfig> {
  const path = configPath();
  const remedy = "Mend it; docs/configuration.md gives the format.";
  const absent = !process.env.FAULTLINE_CONFIG && !existsSync(path);
  const text = absent ? "" : (await readText(path, { bytes: MAX_FILE_BYTES, remedy })).text;
  const values = requireJson(text.trimEnd() || "{}", path, remedy);
  return parseInput(userConfig, values, { spell: (field) => `${field} in ${path}`, whole: path, remedy });
}

export function repoConfig({ repos, ...general }: UserConfig, name: string): RepoConfig {
  const { targets = {}, defaultTarget, ...own } = (Object.hasOwn(repos, name) && repos[name]) || {};
  const names = Object.keys(targets);
  const chosen = defaultTarget ?? (names.length === 1 ? names[0] : undefined);
  return {
    model: { ...general, ...own },
    targets: new Map(Object.entries(targets).map(([targetName, target]) => [targetName, withAbsolutePaths(target)])),
    defaultTarget: chosen === NONE ? undefined : chosen,
  };
}

function withAbsolutePaths(target: TargetOptions): TargetOptions {
  const absolute = (path: string): string => resolve(dirname(configPath()), path.replace(/^~(?=\/)/, homedir()));
  // `kernel` and `with` also take a bare name, and `disk` a size. Those are left as they are.
  const ifPath = (text: string): string => (text.includes("/") ? absolute(text) : text);
  const { config, kernel, repro, expose, disk } = target;
  return {
    ...target,
    config: config && absolute(config),
    repro: repro && absolute(repro),
    expose: expose?.map(absolute),
    kernel: kernel && ifPath(kernel),
    with: target.with?.map(ifPath),
    disk: disk?.map((given) => (DISK_SIZE.test(given) ? given : absolute(given))),
  };
}
