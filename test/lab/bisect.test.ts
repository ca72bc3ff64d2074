import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Graph, searchHistory } from "../../src/lab/bisect/search.js";
import { runBisect } from "../../src/lab/operations.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

describe("on a real history", () => {
  const repository = createRepository();
  const program = (body: string) => ({ "main.c": `int main(void) { ${body} }\n` });
  const bodies = ["", "", "", "oops", "oops", "", "__builtin_abort();", "__builtin_abort();", "__builtin_abort();"];
  const shas = bodies.map((body, index) => repository.commit(`Step ${index}`, program(body)));
  const context = { home: temporaryFolder(), cwd: repository.path };
  const bisect = (options: object) =>
    runBisect({ good: shas[0]!, bad: "HEAD", build: "cc -o prog main.c", run: "./prog", runs: 1, ...options }, context);

  test("halving steps over commits that do not build", async () => {
    const { culprit, steps } = await bisect({});
    expect(culprit).toEqual({ sha: shas[6], subject: "Step 6" });
    expect(steps.map(({ outcome }) => outcome)).toContain("skipped");
  });

  test("a right suspect takes two builds beside the ends", async () => {
    const { culprit, steps } = await bisect({ suspect: [shas[6]] });
    expect(culprit?.sha).toBe(shas[6]);
    expect(steps.map(({ reason }) => reason)).toEqual(["end", "end", "suspect", "parent"]);
  });

  test("ends that are not as claimed give no culprit", async () => {
    expect(await bisect({ good: shas[7] })).toMatchObject({
      culprit: null,
      summary: expect.stringMatching(/not good/),
    });
    expect(await bisect({ bad: shas[2], attempts: 1 })).toMatchObject({ culprit: null, builds: 1 });
    await expect(bisect({ good: "HEAD", bad: shas[2] })).rejects.toMatchObject({ exitCode: 2 });
  });
});

test("on any graph, with any suspects and skips, the culprit remains, and alone unless a skip hides it", async () => {
  const history = fc.array(fc.record({ back: fc.nat(2), merge: fc.nat(6), broken: fc.nat(7) }), {
    minLength: 1,
    maxLength: 40,
  });
  const property = fc.asyncProperty(history, fc.nat(), fc.array(fc.nat(40)), async (shapes, pick, suspects) => {
    // Commit 0 is the bad end, and parents have higher numbers.
    const graph: Graph = new Map();
    const reached = new Set([0]);
    for (const [index, { back, merge }] of shapes.entries()) {
      if (!reached.has(index)) continue;
      const parents = [index + 1 + back, ...(merge > 3 ? [index + merge] : [])];
      for (const parent of parents) reached.add(parent);
      graph.set(String(index), parents.map(String));
    }
    const culprit = [...graph.keys()][pick % graph.size]!;
    const crashes = (sha: string): boolean => sha === culprit || (graph.get(sha) ?? []).some(crashes);
    const broken = (sha: string) => shapes[Number(sha)]!.broken === 0;
    const tried: string[] = [];

    const remaining = await searchHistory(graph, suspects.map(String), async (sha) => {
      tried.push(sha);
      return broken(sha) ? "skipped" : crashes(sha) ? "bad" : "good";
    });
    expect(remaining).toContain(culprit);
    expect(remaining.slice(1).every(broken)).toBe(true);
    expect(new Set(tried).size).toBe(tried.length);
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});
