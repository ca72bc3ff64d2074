import { cpSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { index } from "../../src/contract/operations/indexing.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { createHome } from "../support/evidence.js";
import { temporaryFolder } from "../support/repository.js";
import { numbered, repositoryOf, STAGES, subjects } from "./history.js";
import { embeddingsServer } from "./servers.js";

const server = await embeddingsServer();
const WITH_ENDPOINT = { ...STAGES, ...server.options };
afterEach(() => {
  Object.assign(server, { shift: 0, requests: [], intercept: undefined });
  vi.unstubAllEnvs();
});

describe("an embedded history", () => {
  // More later commits are nearer to "freeze" than either ranking's depth.
  const early = ["mend a deadlock and a typo", "plug a leak", "stop an overflow"];
  const repository = repositoryOf([...early, ...numbered("end the hang", 150)]);
  const { home, index: indexInto, ask } = createHome();
  let sent: string[];

  beforeAll(async () => {
    repository.git("tag", "early", "HEAD~150");
    repository.commit("first", { "net/ring.c": "int ring_push(void)\n{\n\treturn 0;\n}\n" });
    repository.commit("ring: refuse\n\nIt was full.\n\nSigned-off-by: Example <example@example.org>", {
      "net/ring.c": "int ring_push(void)\n{\n\treturn 1;\n}\n",
    });
    await indexInto(repository.path, { ...WITH_ENDPOINT, rev: ["HEAD", "early"] });
    sent = server.requests.flatMap(({ input }) => input);
  });

  test("embeds the subject, paths, functions and body, without trailers", () => {
    expect(sent).toContain("ring: refuse\nnet/ring.c ring_push\nIt was full.");
  });

  test("finds a commit that shares no word with the question", async () => {
    const answer = await ask("similar", { text: "forgotten memory" });
    expect(answer).toMatchObject({ semantic: true, notes: [] });
    expect(subjects(answer)[0]).toBe("plug a leak");
  });

  test("finds by its words what the model does not know", async () => {
    expect(subjects(await ask("similar", { text: "hang 77" }))[0]).toBe("end the hang 77");
  });

  test("keeps to ancestors before the limit, unless asked for all", async () => {
    const answer = await ask("similar", { text: "freeze", rev: "early" });
    expect(subjects(answer)[0]).toBe(early[0]);
    expect(subjects(answer).sort()).toEqual(early);
    expect(subjects(await ask("similar", { text: "freeze", rev: "early", all: true }))[0]).toMatch(/end the hang/);
  });

  test("pages agree with one long answer", async () => {
    const first = await ask("similar", { text: "hang leak", limit: 4 });
    const second = await ask("similar", { text: "hang leak", limit: 4, cursor: first.next! });
    const whole = await ask("similar", { text: "hang leak", limit: 8 });
    expect([...first.results, ...second.results]).toEqual(whole.results);
    expect((await ask("similar", { text: "hang leak", limit: 0 })).results).toHaveLength(155);
  });

  test("refuses a text without words", async () => {
    await expect(ask("similar", { text: " ?! " })).rejects.toMatchObject({ code: "bad-input" });
  });

  test.each([
    ["an error", 500, "{}"],
    ["too few vectors", 200, '{"data":[]}'],
    ["vectors of another length", 200, '{"data":[{"embedding":[1,0]}]}'],
    ["no JSON", 200, "<html>"],
  ])("ranks by words, and says so, when the endpoint gives %s", async (_, status, body) => {
    server.intercept = (_input, response) => response.writeHead(status).end(body);
    const answer = await ask("similar", { text: "overflow" });
    expect(answer).toMatchObject({
      semantic: false,
      notes: [expect.stringMatching(/^Ranked by words alone.*concepts/)],
    });
    expect(subjects(answer)).toEqual(["stop an overflow"]);
  });

  test("refuses another model's vectors, even under the same name", async () => {
    const refused = { code: "wrong-model" };
    await expect(indexInto("project", { ...WITH_ENDPOINT, embeddingModel: "other" })).rejects.toMatchObject(refused);
    server.shift = 1;
    await expect(indexInto("project", WITH_ENDPOINT)).rejects.toMatchObject(refused);
  });

  test("a copy calls no endpoint until its user names one, and needs no repository", async () => {
    const copy = createHome();
    cpSync(join(home, "indexes"), join(copy.home, "indexes"), { recursive: true });
    rmSync(repository.path, { recursive: true });
    expect((await copy.ask("similar", { text: "leak" })).notes[0]).toMatch(/No endpoint is known here/);
    expect(server.requests).toEqual([]);

    const { embeddings } = await copy.index("project", { ...server.options, only: ["embeddings"] });
    expect(embeddings).toMatchObject({ embedded: 155, added: 0 });
    expect(subjects(await copy.ask("similar", { text: "forgotten" }))[0]).toBe("plug a leak");
  });

  test("damaged vectors are named, and embedding again mends them", async () => {
    const vectors = join(home, "indexes/project/vectors");
    const data = join(vectors, readdirSync(vectors).find((name) => name.endsWith(".lance"))!, "data");
    for (const file of readdirSync(data)) truncateSync(join(data, file), 100);
    const answer = await ask("similar", { text: "leak" });
    expect(answer).toMatchObject({ semantic: false, notes: [expect.stringContaining("--reembed")] });

    await indexInto("project", { ...server.options, only: ["embeddings"], embeddingModel: "other", reembed: true });
    expect((await ask("similar", { text: "leak" })).semantic).toBe(true);
  });
});

test("goes newest first, answers meanwhile, and resumes after a stop without repeating work", async () => {
  const repository = repositoryOf(["plug a leak", ...numbered("change", 699)]);
  const { home, index: indexInto, ask } = createHome();
  const stop = new AbortController();
  let meanwhile: unknown;
  server.intercept = async (input) => {
    if (!input.includes("change 100")) return false;
    await indexInto(repository.path, { only: ["history"] });
    meanwhile = await ask("similar", { text: "leak" });
    stop.abort();
    return true;
  };
  const input = index.input.parse({ repo: repository.path, ...WITH_ENDPOINT });
  await expect(indexRepository(home, input, { signal: stop.signal })).rejects.toMatchObject({ name: "AbortError" });
  expect(server.requests[1]!.input[0]).toBe("change 698");
  expect(meanwhile).toMatchObject({
    semantic: true,
    notes: [expect.stringMatching(/^512 of 700 commits have embeddings/)],
    results: expect.arrayContaining([expect.objectContaining({ subject: "plug a leak" })]),
  });

  server.intercept = undefined;
  expect((await indexInto("project", { ...STAGES, embedLimit: 600 })).embeddings).toMatchObject({ added: 88 });
  expect((await indexInto("project", STAGES)).embeddings).toMatchObject({ embedded: 700, added: 100 });
  const answer = await ask("similar", { text: "forgotten" });
  expect([answer.notes, subjects(answer)[0]]).toEqual([[], "plug a leak"]);
});

test("a deepened clone's old vectors are neither used nor kept", async () => {
  const origin = repositoryOf(["plug a leak", "stop an overflow", "mend a typo"]);
  const clone = join(temporaryFolder(), "clone");
  origin.git("clone", "-q", "--depth=1", `file://${origin.path}`, clone);
  const { index: indexInto, ask } = createHome();
  await indexInto(clone, WITH_ENDPOINT);

  origin.git("-C", clone, "fetch", "-q", "--unshallow");
  await indexInto(clone, { only: ["history"] });
  expect(await ask("similar", { text: "spelling" })).toMatchObject({ semantic: false, results: [] });
  expect((await indexInto(clone, STAGES)).embeddings).toMatchObject({ model: "concepts (endpoint)", added: 3 });
  expect(subjects(await ask("similar", { text: "spelling" }))[0]).toBe("mend a typo");
});

test("the chat model's key goes only to the chat model's server", async () => {
  const { endpointEmbedder } = await import("../../src/data/embedding/endpoint-embedder.js");
  const url = server.options.embeddingUrl;
  async function keySent() {
    await (await endpointEmbedder({ url, model: "concepts", retries: 0, timeoutMilliseconds: 60_000 })).embed([""]);
    return server.requests.at(-1)!.authorization;
  }
  vi.stubEnv("FAULTLINE_EMBEDDING_API_KEY", undefined);
  vi.stubEnv("OPENAI_BASE_URL", undefined);
  vi.stubEnv("OPENAI_API_KEY", "chat");
  expect(await keySent()).not.toContain("chat");
  vi.stubEnv("OPENAI_BASE_URL", url);
  expect(await keySent()).toBe("Bearer chat");
  vi.stubEnv("FAULTLINE_EMBEDDING_API_KEY", "own");
  expect(await keySent()).toBe("Bearer own");
});
