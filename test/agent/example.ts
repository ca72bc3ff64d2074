import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runFix } from "../../src/agent/fix.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { connectInProcess } from "../../src/api/in-process.js";
import { fix } from "../../src/contract/operations/research.js";
import type { RunEvent } from "../../src/contract/run-events.js";
import { programTarget } from "../../src/contract/validation.js";
import { packageFile } from "../../src/data/package-file.js";
import { openValidator } from "../../src/lab/open-validator.js";
import { createHome } from "../support/evidence.js";
import { call, type Reply, startModelServer } from "../support/model-server.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

export const BUILD = `cc -g -fsanitize=address${process.platform === "linux" ? " -no-pie" : ""} -o lru *.c`;
export const RUN = "./lru < session.txt";
export const TARGET = programTarget.parse({ kind: "program", build: BUILD, run: RUN });

export type Script = Parameters<typeof startModelServer>[0];

/** The example project, with its real crash. `change` may add commits before it is indexed. */
export async function openExample(change?: (repository: ReturnType<typeof createRepository>) => void) {
  const repository = createRepository("lru");
  repository.git("am", "-q", packageFile("examples/lru.mbox"));
  const culprit = repository.git("log", "--format=%H", "--grep=one sweep");
  const report = spawnSync("sh", ["-c", `${BUILD} && ${RUN}`], { cwd: repository.path, encoding: "utf8" }).stderr;
  change?.(repository);
  const home = createHome();
  await home.index(repository.path);
  const client = connectInProcess(home.evidence);
  const validator = await openValidator(home.home, { unsandboxed: true });

  /** Runs `fix`, with a scripted model if there is a script. */
  async function run(script: Script | null, options: object = {}, more: object = {}) {
    const server = await startModelServer(script ?? []);
    const events: RunEvent[] = [];
    const model = script ? "scripted" : undefined;
    const answer = await runFix(fix.input.parse({ report, model, unsandboxed: true, fresh: true, ...options }), {
      ...{ client, validator, home: home.home, repository: repository.path, target: undefined },
      models: modelsAt(server),
      onEvent: (event) => events.push(event),
      ...more,
    });
    const eventsOf = <Type extends RunEvent["type"]>(type: Type) =>
      events.filter((event): event is Extract<RunEvent, { type: Type }> => event.type === type);
    return { ...answer, seen: server.seen, eventsOf };
  }

  /** Applies a patch with `git am` to a copy of a revision. */
  function apply(patch: string | null, rev = "main") {
    const copy = createRepository("copy");
    copy.git("fetch", "-q", repository.path, rev);
    copy.git("reset", "-q", "--hard", "FETCH_HEAD");
    const file = join(temporaryFolder(), "fix.patch");
    writeFileSync(file, patch!);
    copy.git("am", "-q", file);
    return { ...copy, read: (path: string) => readFileSync(join(copy.path, path), "utf8") };
  }

  return { repository, culprit, report, home, client, validator, run, apply };
}

export type Example = Awaited<ReturnType<typeof openExample>>;

export const dropOldest = (...last: string[]) =>
  [
    "static void drop_oldest(struct cache *cache)",
    "{",
    "\tstruct entry *entry = (struct entry *)cache->by_age.prev;",
    "",
    "\tlist_remove(&entry->by_age);",
    "\tcache->count--;",
    "\tcache->dropped++;",
    ...last.map((line) => `\t${line}`),
    "}",
  ].join("\n");

export const RIGHT_EDIT = {
  path: "cache.c",
  name: "drop_oldest",
  source: dropOldest("table_remove(cache, entry);", "free(entry);"),
};

export const propose = (edits: object[], more: object = {}): Reply =>
  call("propose_patch", {
    hypothesis: "cache.c:19 frees an entry that its bucket still holds.",
    edits,
    subject: "unhash an entry before freeing it",
    explanation: "A dropped entry stays in its bucket. Remove it from the table first.",
    ...more,
  });

export const OPEN = call("search_definition", { name: "drop_oldest" });
export const DONE = call("done", { findings: "drop_oldest leaves the entry in the table." });

export const review = (more: object = {}): Reply =>
  call("review", {
    reasoning: "No pointer is left.",
    siblings: "None.",
    locking: "No locks.",
    judgement: "removes-cause",
    ...more,
  });

/** Leaves only Analysis and Synthesis, for tests of something else. */
export const BRIEF = { without: ["filter", "review"] };
