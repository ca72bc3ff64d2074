import { afterAll } from "vitest";
import { createEvidence, type Evidence } from "../../src/api/evidence.js";
import { index } from "../../src/contract/operations/indexing.js";
import { type QueryName, type QueryRequest, queries } from "../../src/contract/queries.js";
import { indexRepository } from "../../src/indexer/index-repository.js";
import { temporaryFolder } from "./repository.js";

const opened: Evidence[] = [];
afterAll(() => {
  for (const evidence of opened) evidence.close();
});

export type TestHome = ReturnType<typeof createHome>;

/** An empty home, with ways to index into it (code and history unless told) and to ask it. */
export function createHome(home = temporaryFolder()) {
  const evidence = createEvidence({ home });
  opened.push(evidence);
  return {
    home,
    evidence,
    index: (repo: string, options: object = {}) =>
      indexRepository(home, index.input.parse({ repo, only: ["code", "history"], ...options })),
    ask: <Name extends QueryName>(name: Name, request: QueryRequest<Name>) =>
      evidence.ask(name, queries[name].input.parse(request) as never),
  };
}
