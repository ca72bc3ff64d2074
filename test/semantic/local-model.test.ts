import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Progress } from "../../src/contract/progress.js";
import { localEmbedder } from "../../src/data/embedding/local-embedder.js";
import { ensureModel, modelFolder } from "../../src/data/embedding/model-files.js";
import { createHome } from "../support/evidence.js";
import { temporaryFolder } from "../support/repository.js";
import { repositoryOf, STAGES, subjects } from "./history.js";
import { hubServer } from "./servers.js";

const hub = await hubServer();
const repository = repositoryOf(["plug a leak", "mend a deadlock", "…", "stop an overflow"]);

beforeEach(() => {
  Object.assign(hub, { requests: 0, fault: undefined });
  vi.stubEnv("HF_ENDPOINT", hub.url);
  vi.stubEnv("HF_HUB_OFFLINE", undefined);
  vi.stubEnv("no_proxy", "127.0.0.1");
});
afterEach(() => vi.unstubAllEnvs());

test("without the model all else works and says so, and the next run embeds", async () => {
  const { index, ask } = createHome();
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  const offline = await index(repository.path, STAGES);
  expect(offline).toMatchObject({ history: { commits: 4 }, notes: [expect.stringContaining("HF_HUB_OFFLINE")] });
  expect(offline.embeddings).toBeUndefined();
  await expect(index("project", { only: ["embeddings"] })).rejects.toMatchObject({ exitCode: 3 });
  const byWords = await ask("similar", { text: "leak" });
  expect(byWords).toMatchObject({ semantic: false, notes: [expect.stringContaining("--only embeddings")] });
  expect([subjects(byWords), hub.requests]).toEqual([["plug a leak"], 0]);

  vi.stubEnv("HF_HUB_OFFLINE", undefined);
  expect((await index("project", STAGES)).embeddings).toMatchObject({ model: "Xenova/all-MiniLM-L6-v2", added: 4 });
  expect(subjects(await ask("similar", { text: "a freeze" }))[0]).toBe("mend a deadlock");

  await expect(index("project", { ...STAGES, embedWhole: true })).rejects.toMatchObject({ code: "wrong-model" });
  await index("project", { ...STAGES, embedWhole: true, reembed: true });
  expect(subjects(await ask("similar", { text: "an overrun" }))[0]).toBe("stop an overflow");
});

test("a download is announced first, and made once", async () => {
  const home = temporaryFolder();
  const steps: (Progress & { requests: number })[] = [];
  const onProgress = (progress: Progress) => steps.push({ ...progress, requests: hub.requests });
  await Promise.all([
    ensureModel(home, "example/tiny", { onProgress }),
    ensureModel(home, "example/tiny", { onProgress }),
  ]);
  expect(steps.filter(({ stage }) => stage === "model")).toEqual([
    { stage: "model", message: expect.stringContaining(`example/tiny from ${hub.url}`), requests: 0 },
  ]);
});

test.each(["cut", "portal"] as const)("a failed download (%s) leaves nothing", async (fault) => {
  const home = temporaryFolder();
  hub.fault = fault;
  await expect(ensureModel(home, "example/tiny", {})).rejects.toMatchObject({ code: "unreachable" });
  expect(readdirSync(join(home, "models/example"))).toEqual([]);
});

test.each(["../escape", "a/../../b", "/absolute/path", "bare"])("%s is not a model's name", async (name) => {
  await expect(ensureModel(temporaryFolder(), name, {})).rejects.toMatchObject({ code: "bad-input" });
  expect(hub.requests).toBe(0);
});

test("texts keep their order across lengths, requests and processes", async () => {
  const home = temporaryFolder();
  await ensureModel(home, "example/tiny", {});
  const embedder = localEmbedder(modelFolder(home, "example/tiny"), 2);
  const words = ["leak", "hang", "typo"];
  const texts = Array.from({ length: 90 }, (_, at) => `${words[at % 3]} `.repeat(1 + ((at * 37) % 200)));
  const vectors = await embedder.embed(texts).finally(embedder.close);
  expect(vectors.map((vector) => vector.indexOf(Math.max(...vector)))).toEqual(texts.map((_, at) => at % 3));
});

test("a damaged model is named, with the remedy", async () => {
  const home = temporaryFolder();
  await ensureModel(home, "example/tiny", {});
  const folder = modelFolder(home, "example/tiny");
  writeFileSync(join(folder, "model.onnx"), "damaged");
  await expect(localEmbedder(folder, 1).embed(["leak"])).rejects.toThrow(
    /example\/tiny cannot be run.*Delete that folder/,
  );
});
