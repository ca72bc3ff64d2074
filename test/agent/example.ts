import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runFix } from "../../src/agent/fix.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { connectInProcess } from "../../src/api/in-process.js";
import { inCase, performOnCase } from "../../src/case/operations.js";
import { READING_TOOLS } from "../../src/case/tools/index.js";
import { type CaseInput, type CaseOperationName, caseOperations } from "../../src/contract/cases.js";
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
export async function openExample(change?: (repository: ReturnType<typeof createRepository>) => void, indexing = {}) {
  const repository = createRepository("lru");
  repository.git("am", "-q", packageFile("examples/lru.mbox"));
  const culprit = repository.git("log", "--format=%H", "--grep=one sweep");
  const report = spawnSync("sh", ["-c", `${BUILD} && ${RUN}`], { cwd: repository.path, encoding: "utf8" }).stderr;
  change?.(repository);
  const home = createHome();
  await home.index(repository.path, indexing);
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

  const context = { home: home.home, cwd: repository.path, client, trusted: false };
  const onCase = <Name extends CaseOperationName>(name: Name, input: object, supervision = {}) =>
    performOnCase(name, caseOperations[name].input.parse(input) as CaseInput<Name>, { ...context, ...supervision });

  /** Opens a case, and gives its operations. */
  async function openCase(options: object = {}) {
    const opened = await onCase("case-open", { report, ...options });
    const id = opened.case;
    const perform = <Name extends CaseOperationName>(name: Name, input: object = {}) =>
      onCase(name, { case: id, unsandboxed: true, ...input });
    const edit = (input: object | Reply) =>
      perform("case-edit", "calls" in input ? (input.calls![0]![1] as object) : input);
    const tool = (name: string, input: object) =>
      inCase(id, context, async (current) => {
        const found = READING_TOOLS.find((known) => known.name === name)!;
        return (await found.answer(found.input.parse(input), current)).text;
      });
    return { ...opened, id, perform, edit, tool };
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

  return { repository, culprit, report, home, client, validator, run, apply, onCase, openCase };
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
    hypothesis: MESSAGE.findings,
    edits,
    subject: MESSAGE.subject,
    explanation: MESSAGE.explanation,
    ...more,
  });

export const READ = call("read", { name: "drop_oldest" });
export const VALIDATE = call("validate");
export const rewrite = (...last: string[]): Reply =>
  call("edit", { action: "rewrite", path: "cache.c", name: "drop_oldest", text: dropOldest(...last) });
export const MEND = rewrite("table_remove(cache, entry);", "free(entry);");

export const MESSAGE = {
  subject: "unhash an entry before freeing it",
  explanation: "A dropped entry stays in its bucket. Remove it from the table first.",
  findings: "cache.c:19 frees an entry that its bucket still holds.",
};
export const finish = (more: object = {}): Reply => call("finish", { ...MESSAGE, ...more });

/** The paper's actions. */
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

/** For tests of something else. */
export const UNREVIEWED = { without: ["review"] };
