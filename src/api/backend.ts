import type { CaseInput, CaseRequestName } from "../contract/cases.js";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { Job, JobKind } from "../contract/jobs.js";
import type { ServerSettings } from "../contract/operations/serving.js";
import { type QueryName, type QueryOutput, type QueryRequest, queries } from "../contract/queries.js";
import type { WorkContext } from "../contract/work-context.js";
import { findCase } from "../data/cases/find-case.js";
import { choices, withTarget } from "../data/configured.js";
import type { NewJob } from "../data/job-store.js";
import { NONE, readUserConfig, repoConfig, type UserConfig } from "../data/user-config.js";
import { VERSION } from "../data/version.js";
import { connectTo } from "./in-process.js";
import { factsOf } from "./jobs/job-facts.js";
import { createJobQueue, type JobQueue, type QueueOptions } from "./jobs/job-queue.js";
import { titleOf } from "./jobs/job-title.js";
import { createQueryPool, type PoolOptions } from "./query-pool.js";
import type { Answerer } from "./query-routes.js";
import { warmUp } from "./warm-up.js";

/** The services that the HTTP routes and the MCP tools share. */
export interface Backend {
  home: string;
  answer: Answerer;
  jobs: JobQueue;
  /** Queues a job, after rejecting input that is certain to fail. */
  startJob(kind: JobKind, input: Record<string, unknown>, signal: AbortSignal): Promise<Job>;
  /** The context for operations on a case. A patch that arrives through the server is never trusted. */
  context(signal: AbortSignal): WorkContext;
  onCase(name: CaseRequestName, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown>;
  settings(signal: AbortSignal): Promise<ServerSettings>;
  warmUp(): Promise<void>;
  close(): Promise<void>;
}

export function createBackend(options: PoolOptions & QueueOptions): Backend {
  const jobs = createJobQueue(options);
  const pool = createQueryPool(options);

  async function ask<Name extends QueryName>(
    name: Name,
    input: QueryRequest<Name>,
    signal: AbortSignal,
  ): Promise<QueryOutput<Name>> {
    return JSON.parse(await pool.answer(name, queries[name].input.parse(input), signal));
  }

  async function indexedNames(signal: AbortSignal): Promise<string[]> {
    return [...new Set((await ask("revisions", {}, signal)).results.map(({ repo }) => repo))];
  }

  async function requireIndexed(repo: unknown, signal: AbortSignal): Promise<string> {
    const names = await indexedNames(signal);
    const name = repo === undefined && names.length === 1 ? names[0] : names.find((known) => known === repo);
    if (name) return name;
    const remedy = names.length > 0 ? `Name one of ${names.join(", ")}.` : "Run `faultline index REPO` on the server.";
    if (repo === undefined && names.length > 0) throw new CallerError("bad-input", "No repository was named.", remedy);
    throw new CallerError("not-indexed", repo ? `"${repo}" is not indexed here.` : "Nothing is indexed here.", remedy);
  }

  async function requireTarget(kind: JobKind, repo: string, target: string | undefined): Promise<void> {
    const config = repoConfig(await readServerConfig(), repo);
    const chosen = withTarget<Parameters<typeof withTarget>[0]>({ target }, config);
    if (kind === "fix" || kind === "backport" || chosen.config || chosen.kernel || chosen.build) return;
    throw new CallerError("bad-input", `${kind} needs a target to build and run.`, choices(config.targets));
  }

  const queue = async (job: NewJob): Promise<Job> => jobs.add(job, await factsOf(job, options.home));

  const client = connectTo(pool.answer);
  const context = (signal: AbortSignal): WorkContext => ({
    home: options.home,
    cwd: options.cwd,
    client,
    trusted: false,
    signal,
  });

  return {
    home: options.home,
    context,
    async onCase(name, input, signal) {
      const named = name === "case-open" && !options.cwd ? { repo: await requireIndexed(input.repo, signal) } : {};
      const { performOnCase } = await import("../case/operations.js");
      return performOnCase(name, { ...input, ...named } as CaseInput<CaseRequestName>, context(signal));
    },
    answer: pool.answer,
    warmUp: () => warmUp(ask),
    jobs,
    async startJob(kind, input, signal) {
      if (typeof input.case === "string") {
        const { id, record } = findCase(options.home, input.case);
        return queue({
          kind,
          title: record.triage.crash.title,
          repo: record.triage.repo,
          input: { ...input, case: id },
        });
      }
      const { report } = input;
      const title = titleOf(input, typeof report === "string" ? (await ask("parse", { report }, signal)).crashes : []);
      // With a working directory, the repository need not be indexed, and the job locates it itself.
      if (options.cwd) return queue({ kind, title, repo: String(input.repo ?? options.cwd), input });
      const repo = await requireIndexed(input.repo, signal);
      if (["fix", "reproduce", "refute", "validate", "bisect", "backport"].includes(kind))
        await requireTarget(kind, repo, input.target as string);
      return queue({ kind, title, repo, input: { ...input, repo } });
    },
    async settings(signal) {
      const config = await readServerConfig();
      const repos = (await indexedNames(signal)).map((name) => {
        const { targets, defaultTarget = null, model } = repoConfig(config, name);
        const listed = [...targets].map(([targetName, { build, kernel }]) => ({
          name: targetName,
          kind: build && !kernel ? ("program" as const) : ("kernel" as const),
        }));
        return { name, targets: listed, defaultTarget, model: model.model === NONE ? null : (model.model ?? null) };
      });
      return { version: VERSION, repos };
    },
    async close() {
      await Promise.all([jobs.close(), pool.close()]);
    },
  };
}

/**
 * Reads the config file for each job, so an edit needs no restart. A bad file is the server's error, not the caller's.
 */
function readServerConfig(): Promise<UserConfig> {
  return readUserConfig().catch((error: CallerError) => {
    throw new EnvironmentError("tool-failed", error.problem, error.remedy);
  });
}
