import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { createEvidence } from "../../src/api/evidence.js";
import { queries } from "../../src/contract/queries.js";
import { selectCommits } from "../../src/data/index/vector-selection.js";
import { VectorStore } from "../../src/data/index/vectors.js";
import { verifyIndexes } from "../../src/indexer/verify-index.js";
import { createRepository, temporaryFolder } from "./repository.js";

const SUBJECTS = ["plug a leak", "mend a typo", "stop an overflow", "end a deadlock of the timer", "tidy"];
const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** Text that does not compress, and has about as many trigrams as bytes. */
const noise = (seed: string, bytes: number) =>
  createHash("shake256", { outputLength: bytes })
    .update(seed)
    .digest()
    .map((byte, at) => (at % 80 === 79 ? 10 : 32 + (byte % 64)))
    .toString();

/** A repository that grows by releases. Each commit rewrites a C file, and the first `noisy` ones a large file too. */
export function createReleases(name?: string) {
  const repository = createRepository(name);
  let serial = 0;

  function release(tag: string, commits = 10, noisy = 0) {
    const from = repository.gitOrNothing("rev-parse", "-q", "--verify", "main");
    const stream = Array.from({ length: commits }, (_, at) => {
      const file = ++serial % 8;
      const source = `int step_${file}(int slot)\n{\n\treturn step_${(file + 1) % 8}(slot + ${serial});\n}\n`;
      return [
        `commit refs/heads/main\ncommitter Example <example@example.org> ${1_500_000_000 + serial} +0000\n`,
        data(`${SUBJECTS[serial % SUBJECTS.length]} ${serial}`),
        at === 0 && from ? `from ${from}\n` : "",
        `M 100644 inline step${file}.c\n${data(source)}`,
        at < noisy ? `M 100644 inline noise${at % 4}.txt\n${data(noise(String(serial), 60_000))}` : "",
      ].join("");
    });
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repository.path, input: stream.join("") });
    repository.git("tag", tag, "main");
  }

  return { ...repository, release };
}

export function copyOfHome(home: string, copy = temporaryFolder()) {
  cpSync(home, copy, { recursive: true });
  return copy;
}

const QUESTIONS = {
  code: [
    ["def", { name: "step_1" }],
    ["callers", { name: "step_2" }],
    ["grep", { pattern: "slot \\+ \\d+|QZ7", limit: 0 }],
  ],
  history: [
    ["commits", { pattern: "overflow \\d*7$", in: "message", limit: 0 }],
    ["commits", { pattern: "slot \\+ \\d*13\\)|QZ7W", in: "diff", limit: 0 }],
  ],
} as const;

/** What each stage of a revision answers, or "absent". Any other failure is thrown. */
export async function answersOf(home: string, rev: string) {
  const evidence = createEvidence({ home });
  async function answersBy(stage: keyof typeof QUESTIONS) {
    try {
      const answers = [];
      for (const [name, request] of QUESTIONS[stage]) {
        answers.push(await evidence.ask(name, queries[name].input.parse({ ...request, rev })));
      }
      return answers;
    } catch (error) {
      if ((error as { code?: string }).code === "not-indexed") return "absent";
      throw error;
    }
  }
  try {
    return { code: await answersBy("code"), history: await answersBy("history") };
  } finally {
    evidence.close();
  }
}

const store = new VectorStore();
afterAll(() => store.close());

/** How near each commit's stored vector is to a fixed one, by the commit's number. */
export async function vectorsOf(home: string) {
  const table = await store.open(join(home, "indexes/project"));
  if (!table) return {};
  const probe = Float32Array.from(table.header.fingerprint, (_, at) => 1 / (at + 2));
  const all = await store.nearest(table, probe, selectCommits(table.embedded, table.embedded), table.rows, true);
  return Object.fromEntries(all.map(({ commit, similarity }) => [commit, similarity]));
}

export async function damageOf(home: string) {
  return (await verifyIndexes(home, {}, { store })).results.flatMap(({ damage }) => damage);
}

export async function expectIntact(home: string, message?: string) {
  expect(await damageOf(home), message).toEqual([]);
}
