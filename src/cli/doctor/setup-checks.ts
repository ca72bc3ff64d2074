import { constants, existsSync } from "node:fs";
import { access, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { type Endpoint, endpointOf, providerOf } from "../../agent/model/endpoint.js";
import type { ModelApi } from "../../agent/model/model.js";
import type { Evidence } from "../../api/evidence.js";
import { failureOf } from "../../contract/errors.js";
import type { Check } from "../../contract/operations/doctor.js";
import { counted } from "../../contract/wording.js";
import { DEFAULT_MODEL, hasModel } from "../../data/embedding/model-files.js";
import { Refusal, refusalOf } from "../../data/endpoint/refusal.js";
import { listIndexes } from "../../data/index/catalog.js";
import { configPath, NONE, readUserConfig, repoConfig, type UserConfig } from "../../data/user-config.js";

const ENDPOINT_TIMEOUT_MS = 10_000;

function broken(name: string, error: unknown): Check {
  const { problem, remedy } = failureOf(error);
  return { name, status: "broken", detail: problem, remedy };
}

export function checkSqlite(): Check {
  try {
    new Database(":memory:").close();
    return { name: "SQLite", status: "ok", detail: "loads" };
  } catch (error) {
    return broken("SQLite", error);
  }
}

export async function checkHome(home: string): Promise<Check> {
  let folder = home;
  while (!existsSync(folder)) folder = dirname(folder);
  const writable = await access(folder, constants.W_OK).then(
    async () => (await stat(folder)).isDirectory(),
    () => false,
  );
  if (!writable) {
    const remedy = "Choose another folder with --home or FAULTLINE_HOME.";
    return { name: "home", status: "broken", detail: `${home} cannot be written`, remedy };
  }
  const { bavail, bsize } = await statfs(folder);
  return { name: "home", status: "ok", detail: `${home}, with ${((bavail * bsize) / 1e9).toFixed(1)} GB free` };
}

export async function checkIndexes(home: string, evidence: Evidence): Promise<Check[]> {
  const checks: Check[] = [];
  for (const { name, repositoryPath } of listIndexes(home)) {
    try {
      const { length } = (await evidence.ask("revisions", { repo: name, limit: 0 })).results;
      const detail = `${counted(length, "indexed revision")} of ${repositoryPath}`;
      const remedy = "Queries work, but indexing and building need it. Run `faultline index` on a clone.";
      if (existsSync(repositoryPath)) checks.push({ name, status: "ok", detail });
      else checks.push({ name, status: "missing", detail: `${detail}, which is gone`, remedy });
    } catch (error) {
      checks.push(broken(name, error));
    }
  }
  if (checks.length > 0) return checks;
  return [{ name: "index", status: "missing", detail: "nothing is indexed", remedy: "Run `faultline index REPO`." }];
}

export function checkEmbeddingModel(home: string): Check {
  if (hasModel(home, DEFAULT_MODEL)) return { name: DEFAULT_MODEL, status: "ok", detail: "downloaded" };
  const remedy = "`faultline index` downloads it. An index with another model or an endpoint does not need it.";
  return { name: DEFAULT_MODEL, status: "missing", detail: "not downloaded", remedy };
}

export async function checkConfig(): Promise<Check[]> {
  let config: UserConfig;
  try {
    config = await readUserConfig();
  } catch (error) {
    return [broken("config file", error)];
  }
  const remedy = "It is optional; docs/configuration.md gives the format.";
  const file: Check = existsSync(configPath())
    ? { name: "config file", status: "ok", detail: configPath() }
    : { name: "config file", status: "missing", detail: `there is no ${configPath()}`, remedy };
  return [file, ...checkTargets(config), ...(await checkModels(config))];
}

function checkTargets(config: UserConfig): Check[] {
  return Object.keys(config.repos).flatMap((repo) =>
    [...repoConfig(config, repo).targets].map(([target, { config: kernelConfig, repro, expose = [] }]): Check => {
      const name = `target ${target} of ${repo}`;
      const absent = [kernelConfig, repro, ...expose].find((path) => path && !existsSync(path));
      if (!absent) return { name, status: "ok", detail: kernelConfig ? "a kernel" : "a program" };
      return {
        name,
        status: "broken",
        detail: `${absent} does not exist`,
        remedy: "Mend the path in the config file.",
      };
    }),
  );
}

async function checkModels(config: UserConfig): Promise<Check[]> {
  const checks = new Map<string, Promise<Check>>();
  for (const repo of ["", ...Object.keys(config.repos)]) {
    const settings = repoConfig(config, repo);
    const endpoint = endpointOf(settings);
    const { baseUrl, apiKey } = endpoint;
    const model = settings.model.model === NONE ? undefined : settings.model.model;
    const key = `${baseUrl} ${model}`;
    if ((model || baseUrl || apiKey) && !checks.has(key))
      checks.set(key, checkEndpoint(model, settings.model.modelApi, endpoint));
  }
  if (checks.size > 0) return Promise.all(checks.values());
  const remedy =
    "To use one, set its provider's API key or OPENAI_BASE_URL, and name it with --model or in the config file.";
  return [{ name: "model", status: "missing", detail: "none is set, so `fix` takes patches from history", remedy }];
}

/** Listing the models costs nothing, and any answer but a refusal of the key shows that the endpoint is there. */
async function checkEndpoint(model: string | undefined, api: ModelApi | undefined, endpoint: Endpoint): Promise<Check> {
  const name = model ? `model ${model}` : "model endpoint";
  const failed = (detail: string, remedy: string): Check => ({ name, status: "broken", detail, remedy });
  try {
    const { lookUp, address, apiKey, variables } = providerOf(endpoint, { name: model ?? "", api });
    const { origin } = new URL(address);
    const found = await lookUp(AbortSignal.timeout(ENDPOINT_TIMEOUT_MS)).catch((error: unknown) =>
      refusalOf(error, apiKey),
    );
    if (!(found instanceof Refusal)) {
      const shutdown = found?.shutdown ? `, and gives ${found.shutdown.slice(0, 10)} for the model's shutdown` : "";
      return { name, status: "ok", detail: `${origin} answers${shutdown}` };
    }
    if (found.status === undefined) return failed(`${origin} does not answer`, "Start it, or mend its address.");
    if (found.kind === "key") return failed(`${origin} refuses the key`, `Set ${variables.key} to a valid one.`);
    return failed(`${origin} does not serve it: ${found.message}`, "Check the model's name.");
  } catch (error) {
    return broken(name, error);
  }
}
