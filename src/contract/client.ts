import { EventSourceParserStream } from "eventsource-parser/stream";
import { type CaseOutput, type CaseRequest, type CaseRequestName, onlyReads } from "./cases.js";
import { CallerError, EnvironmentError, errorOf, FaultlineError } from "./errors.js";
import { hasEnded, type Job, type JobEvent, type JobKind, type JobPage, type JobRequest } from "./jobs.js";
import type { Run, RunPage } from "./operations/runs.js";
import type { ServerSettings } from "./operations/serving.js";
import { receivedFailure } from "./problem.js";
import { type QueryName, type QueryOutput, type QueryRequest, queries } from "./queries.js";

export interface ClientOptions {
  /** Where `faultline serve` listens, such as `http://127.0.0.1:7421`. */
  baseUrl: string;
  token?: string | undefined;
  /** Sends the requests; default the global `fetch`. */
  fetch?: ((request: Request) => Response | Promise<Response>) | undefined;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

export type PageRequest = { limit?: number | undefined; cursor?: string | undefined };

export interface Client {
  /** Asks one query. A refusal is thrown as a `CallerError` or an `EnvironmentError`. */
  query<Name extends QueryName>(
    name: Name,
    input: QueryRequest<Name>,
    options?: CallOptions,
  ): Promise<QueryOutput<Name>>;
  /** Opens, lists, shows, edits, diffs or finishes a case. Operations that build go through `jobs`. */
  cases<Name extends CaseRequestName>(
    name: Name,
    input: CaseRequest<Name>,
    options?: CallOptions,
  ): Promise<CaseOutput<Name>>;
  /** The server's version, and the validation targets and models that a job may use. */
  settings(options?: CallOptions): Promise<ServerSettings>;
  jobs: {
    start<Kind extends JobKind>(kind: Kind, input: JobRequest<Kind>, options?: CallOptions): Promise<Job<Kind>>;
    /** Newest first. */
    list(page?: PageRequest & { case?: string | undefined }, options?: CallOptions): Promise<JobPage>;
    get(id: string, options?: CallOptions): Promise<Job>;
    /** The input that a job was started with. Pass it to `start` to repeat the job. */
    input(id: string, options?: CallOptions): Promise<{ input: Record<string, unknown> }>;
    cancel(id: string, options?: CallOptions): Promise<Job>;
    /** Every event from the first until the job ends. It reconnects by itself, so a restart of the server loses none. */
    follow(id: string, options?: CallOptions): AsyncGenerator<JobEvent>;
  };
  /** The saved runs of the agent's operations, such as `fix` and `ask`. They outlast their jobs. */
  runs: {
    /** Newest first. */
    list(page?: PageRequest, options?: CallOptions): Promise<RunPage>;
    get(id: string, options?: CallOptions): Promise<Run>;
  };
}

const RECONNECT_MS = 1000;
const RECONNECT_ATTEMPTS = 60;

export function createClient({ baseUrl, token, fetch: send = (request) => fetch(request) }: ClientOptions): Client {
  async function request(path: string, init: RequestInit, { signal }: CallOptions = {}): Promise<Response> {
    if (token && !/^[ -~]+$/.test(token)) {
      throw new CallerError("bad-input", "The token cannot be sent in a header.", "Use only printable ASCII in it.");
    }
    const outgoing = new Request(`${baseUrl.replace(/\/+$/, "")}/v1/${path}`, { ...init, signal });
    if (token) outgoing.headers.set("authorization", `Bearer ${token}`);
    let response: Response;
    try {
      response = await send(outgoing);
    } catch {
      signal?.throwIfAborted();
      throw unreachable(`No server answers at ${baseUrl}.`);
    }
    if (response.ok) return response;
    const failure = receivedFailure.safeParse(await response.json().catch(() => undefined));
    throw failure.success ? errorOf(failure.data) : unreachable(`${baseUrl} answered with status ${response.status}.`);
  }

  async function requestJson<Answer>(path: string, init: RequestInit, options?: CallOptions): Promise<Answer> {
    const response = await request(path, init, options);
    try {
      return (await response.json()) as Answer;
    } catch {
      options?.signal?.throwIfAborted();
      throw unreachable(`${baseUrl} did not answer with complete JSON.`);
    }
  }

  async function* follow(id: string, options?: CallOptions): AsyncGenerator<JobEvent> {
    let lastId = "0";
    for (let failures = 0; ; failures++) {
      try {
        const { body } = await request(`${jobPath(id)}/events`, { headers: { "last-event-id": lastId } }, options);
        const messages = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
        for await (const message of messages ?? []) {
          const event: JobEvent = JSON.parse(message.data);
          lastId = message.id ?? lastId;
          failures = 0;
          yield event;
          if (event.type === "state" && hasEnded(event.state)) return;
        }
      } catch (error) {
        options?.signal?.throwIfAborted();
        if (error instanceof FaultlineError && (error.code !== "unreachable" || lastId === "0")) throw error;
      }
      if (failures >= RECONNECT_ATTEMPTS) throw unreachable(`${baseUrl} went away while job ${id} was running.`);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  return {
    settings: (options) => requestJson("settings", {}, options),
    cases: (name, input, options) =>
      onlyReads(name)
        ? requestJson(`${name}?${searchOf(input)}`, {}, options)
        : requestJson(name, posting(input), options),
    jobs: {
      start: (kind, input, options) => requestJson(kind, posting(input), options),
      list: (page = {}, options) => requestJson(`jobs?${searchOf(page)}`, {}, options),
      get: (id, options) => requestJson(jobPath(id), {}, options),
      input: (id, options) => requestJson(`${jobPath(id)}/input`, {}, options),
      cancel: (id, options) => requestJson(`${jobPath(id)}/cancel`, { method: "POST" }, options),
      follow,
    },
    runs: {
      list: (page = {}, options) => requestJson(`runs?${searchOf(page)}`, {}, options),
      get: (id, options) => requestJson(`runs/${encodeURIComponent(id)}`, {}, options),
    },
    query(name, input, options) {
      // A patch or a config is too long for a URL, so these queries are POSTed to routes of their own.
      if ("patch" in input && input.patch) return requestJson(`patched/${name}`, posting(input), options);
      if ("config" in input && input.config) return requestJson(`configured/${name}`, posting(input), options);
      const bodyField: string = queries[name].body ?? "";
      const { [bodyField]: body, ...fields }: Record<string, unknown> = input;
      const init = bodyField ? { method: "POST", body: String(body ?? "") } : {};
      return requestJson(`${name}?${searchOf(fields)}`, init, options);
    },
  };
}

function posting(input: object): RequestInit {
  return { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
}

const jobPath = (id: string): string => `jobs/${encodeURIComponent(id)}`;

function searchOf(fields: Record<string, unknown>): URLSearchParams {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    for (const item of [value].flat()) search.append(name, String(item));
  }
  return search;
}

function unreachable(problem: string): EnvironmentError {
  return new EnvironmentError("unreachable", problem, "Check the address, and that `faultline serve` runs there.");
}
