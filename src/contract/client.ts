import { EnvironmentError, errorOf } from "./errors.js";
import { failureSchema } from "./problem.js";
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

export interface Client {
  /** Asks one query. A refusal is thrown as a `CallerError` or an `EnvironmentError`. */
  query<Name extends QueryName>(
    name: Name,
    input: QueryRequest<Name>,
    options?: CallOptions,
  ): Promise<QueryOutput<Name>>;
}

export function createClient({ baseUrl, token, fetch: send = (request) => fetch(request) }: ClientOptions): Client {
  async function request(path: string, init: RequestInit, { signal }: CallOptions = {}): Promise<Response> {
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
    const failure = failureSchema.safeParse(await response.json().catch(() => undefined));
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

  return {
    query(name, input, options) {
      const bodyField: string = queries[name].body ?? "";
      const { [bodyField]: body, ...fields }: Record<string, unknown> = input;
      const init = bodyField ? { method: "POST", body: String(body ?? "") } : {};
      return requestJson(`${name}?${searchOf(fields)}`, init, options);
    },
  };
}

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
