import { join } from "node:path";
import { expect } from "vitest";
import { embeddingsServer } from "../semantic/servers.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { answersOf, copyOfHome, createReleases, expectIntact, vectorsOf } from "../support/releases.js";
import { temporaryFolder } from "../support/repository.js";

const TAGS = ["v1", "v2", "v3"];

async function stateOf(home: string) {
  const answers = [];
  for (const tag of TAGS) answers.push(await answersOf(home, tag));
  return { stages: answers.flatMap(({ code, history }) => [code, history]), vectors: await vectorsOf(home) };
}

type State = Awaited<ReturnType<typeof stateOf>>;

/** A command, the home that it starts from, and the answers before it and after an undisturbed run of it. */
export interface Scenario {
  args: string[];
  home: string;
  before: State;
  after: State;
}

/**
 * One scenario for each stage, for a removal, for a first index and for a deepened clone. v2 has enough diff for the history stage to take
 * several transactions, and v3 enough commits for several batches of vectors and an approximate index.
 */
export async function createScenarios() {
  const { options } = await embeddingsServer();
  const endpoint = ["--embedding-url", options.embeddingUrl, "--embedding-model", options.embeddingModel];
  const [small, large] = [createReleases(), createReleases()];
  for (const { release } of [small, large]) release("v1", 40);
  const { home: start, index } = createHome();
  await index(large.path, { only: undefined, ...options });
  large.release("v2", 70, 70);
  large.release("v3", 2000, 4);

  async function scenario(home: string, ...args: string[]): Promise<Scenario & { result: string }> {
    const result = copyOfHome(home);
    expect(await faultline(args, { home: result })).toMatchObject({ status: 0 });
    return { args, home, result, before: await stateOf(home), after: await stateOf(result) };
  }
  const stage = (name: string) => ["index", large.path, "--tags", "v*", "--only", name];
  const first = await scenario(temporaryFolder(), "index", small.path, ...endpoint);
  const code = await scenario(start, ...stage("code"));
  const history = await scenario(code.result, ...stage("history"));
  const embeddings = await scenario(history.result, ...stage("embeddings"));
  const removal = await scenario(code.result, "remove", "v2");

  const [shallow, cut] = [join(temporaryFolder(), "project"), createHome()];
  large.git("clone", "-q", "--depth=2020", `file://${large.path}`, shallow);
  await cut.index(shallow, { tags: "v*" });
  large.git("-C", shallow, "fetch", "-q", "--unshallow");
  const deepened = await scenario(cut.home, "index", shallow, "--only", "history");
  expect(deepened.after.stages).not.toEqual(deepened.before.stages);

  const clean = createHome();
  await clean.index(large.path, { tags: "v*", only: undefined, ...options });
  expect(embeddings.after).toEqual(await stateOf(clean.home));
  expect(deepened.after.stages.slice(2)).toEqual(embeddings.after.stages.slice(2));
  expect(embeddings.after.stages).not.toContain("absent");
  expect(Object.keys(embeddings.after.vectors)).toHaveLength(2110);
  return { first, code, history, embeddings, removal, deepened };
}

/** Each stage is as it was before or as it will be after, and running the command again finishes the work. */
export async function expectRecovery({ args, before, after }: Scenario, home: string, point: string) {
  const found = await stateOf(home);
  for (const [at, stage] of found.stages.entries()) {
    expect([before.stages[at], after.stages[at]], `${point}: stage ${at}`).toContainEqual(stage);
  }
  expect(found.vectors, point).toMatchObject(before.vectors);
  expect(after.vectors, point).toMatchObject(found.vectors);
  if (found.stages.some((stage) => stage !== "absent")) await expectIntact(home, point);

  const { status, stderr } = await faultline(args, { home });
  const removedAlready = args[0] === "remove" && stderr.includes("is not indexed");
  expect(removedAlready ? 0 : status, `${point}: ${stderr}`).toBe(0);
  expect(await stateOf(home), point).toEqual(after);
  await expectIntact(home, point);
}
