import { statSync } from "node:fs";
import { EnvironmentError } from "../contract/errors.js";
import type { QueryInput, QueryName, QueryOutput } from "../contract/queries.js";
import type { Scope } from "../contract/scope.js";
import type { WorktreeStatus } from "../data/git/status.js";
import { findIndex } from "../data/index/find-index.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import type { Context } from "../evidence/context.js";
import { collectPaths } from "../evidence/modified-files.js";
import { OpenIndex } from "../evidence/open-index.js";
import type { Snapshot } from "../evidence/snapshot.js";
import { describeChanges, explainNotFound, type Seen } from "./caveats.js";
import { handlers } from "./handlers.js";
import { type Surroundings, scopedSnapshot } from "./scoped-snapshot.js";

interface AskOptions extends Partial<Pick<Context, "signal" | "oneThread" | "emit">> {
  /** The working tree's status, from a server that watches it. */
  status?: WorktreeStatus | undefined;
}

export interface Evidence {
  /** Answers on the calling thread, and blocks it while SQLite works. */
  ask<Name extends QueryName>(name: Name, input: QueryInput<Name>, options?: AskOptions): Promise<QueryOutput<Name>>;
  /** The repository's name and folder, and the commit, that a scope stands for. */
  locate(scope: Scope): Promise<{ repo: string; path: string; commit: string }>;
  /** For code that reads the index directly, such as an evaluation. */
  context(signal?: AbortSignal): Context;
  close(): void;
}

/** Callbacks that record which indexes and snapshots one query's handler opens. */
interface Observer extends Omit<Surroundings, "home"> {
  opened(index: OpenIndex): void;
  onSnapshot(snapshot: Snapshot): void;
}

const UNOBSERVED: Observer = { opened() {}, note() {}, onHead() {}, onSnapshot() {} };

/** Opens indexes on demand, and keeps them open. Without `cwd`, a repository must be given by name, not by path. */
export function createEvidence({ home, cwd }: { home: string; cwd?: string | undefined }): Evidence {
  const opened = new Map<string, { index: OpenIndex; identity: number }>();

  async function open(repo: string | undefined, observer: Observer): Promise<OpenIndex> {
    const location = await findIndex(home, repo, cwd);
    // The key includes the path because each working tree has its own HEAD. The inode reveals an index that was deleted
    // and rebuilt, which is then reopened.
    const [key, identity] = [`${location.name} ${location.repositoryPath}`, statSync(location.databaseFile).ino];
    let entry = opened.get(key);
    if (entry?.identity !== identity) {
      const replaced = entry;
      entry = { index: new OpenIndex(location), identity };
      opened.set(key, entry);
      replaced?.index.close();
    }
    observer.opened(entry.index);
    if (location.insteadOf) observer.note(`${location.insteadOf} is not indexed, so this is from ${location.name}.`);
    entry.index.refresh();
    return entry.index;
  }

  function context(signal?: AbortSignal, observer = UNOBSERVED): Context {
    const snapshot: Context["snapshot"] = async (scope) => {
      const found = await scopedSnapshot(await open(scope.repo, observer), scope, { ...observer, home });
      observer.onSnapshot(found);
      return found;
    };
    return { home, signal, open: (repo) => open(repo, observer), snapshot };
  }

  return {
    context,
    async ask(name, given, { signal, oneThread, emit, status } = {}) {
      const { input, remarks } =
        "case" in given && given.case
          ? (await import("../case/query-scope.js")).scopeByCase(home, name, given, given.case)
          : { input: given, remarks: [] };
      let place = home;
      try {
        const handler = await handlers[name]();
        // A query holds no transaction, since that would block WAL checkpoints. If a revision is removed while it runs,
        // it may miss rows, so it is retried.
        for (;;) {
          const watches: (() => boolean)[] = [];
          const notes = new Set<string>(remarks);
          const seen: Seen = { paths: new Set() };
          const observer: Observer = {
            status,
            onHead: (head) => Object.assign(seen, { head }),
            onSnapshot: (snapshot) => Object.assign(seen, { snapshot }),
            opened(index) {
              seen.index = index;
              place = index.location.folder;
              watches.push(index.watchForErasure());
            },
            note: (text) => notes.add(text),
          };
          const passOn: Context["emit"] =
            emit &&
            ((results) => {
              collectPaths(results, seen.paths);
              return emit(results);
            });
          const answering = handler(input as typeof given, { ...context(signal, observer), oneThread, emit: passOn });
          await answering.catch(() => {});
          if (watches.some((erased) => erased())) {
            if (seen.paths.size === 0) continue;
            const problem = "A revision was removed while the results were printed, so some may be missing.";
            throw new EnvironmentError("busy", problem, "Ask again.");
          }
          const answer = await answering.catch((error) => Promise.reject(explainNotFound(error, seen)));
          const changes = await describeChanges(name, input, answer, seen);
          return { ...answer, notes: [...new Set([...notes, ...changes]), ...answer.notes] };
        }
      } catch (error) {
        throw explainStorageError(error, place);
      }
    },
    async locate(scope) {
      const { index, revision } = await context().snapshot(scope);
      return { repo: index.location.name, path: index.location.repositoryPath, commit: revision.sha };
    },
    close() {
      for (const { index } of opened.values()) index.close();
      opened.clear();
    },
  };
}
