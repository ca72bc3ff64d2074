import { statSync } from "node:fs";
import type { QueryInput, QueryName, QueryOutput } from "../contract/queries.js";
import type { Scope } from "../contract/scope.js";
import { findIndex } from "../data/index/find-index.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import type { Context } from "../evidence/context.js";
import { OpenIndex } from "../evidence/open-index.js";
import { handlers } from "./handlers.js";

export interface Evidence {
  /** Answers on the calling thread, and blocks it while SQLite works. */
  ask<Name extends QueryName>(
    name: Name,
    input: QueryInput<Name>,
    options?: Partial<Pick<Context, "signal" | "oneThread">>,
  ): Promise<QueryOutput<Name>>;
  /** The repository's name and folder, and the commit, that a scope stands for. */
  locate(scope: Scope): Promise<{ repo: string; path: string; commit: string }>;
  /** For code that reads the index directly, such as an evaluation. */
  context(signal?: AbortSignal): Context;
  close(): void;
}

/** What one question learns while its handler opens indexes. */
interface Observer {
  opened(index: OpenIndex): void;
  /** The default was not what the caller stands in. */
  note(text: string): void;
}

/** Opens indexes as they are asked for, and keeps them open. Without `cwd`, a repository can only be named. */
export function createEvidence({ home, cwd }: { home: string; cwd?: string | undefined }): Evidence {
  const opened = new Map<string, { index: OpenIndex; identity: string }>();

  async function open(repo: string | undefined, observer?: Observer): Promise<OpenIndex> {
    const location = await findIndex(home, repo, cwd);
    // An index that was deleted and built again, or whose repository moved, is opened anew.
    const identity = `${statSync(location.databaseFile).ino} ${location.repositoryPath}`;
    let entry = opened.get(location.name);
    if (entry?.identity !== identity) {
      const replaced = entry;
      entry = { index: new OpenIndex(location), identity };
      opened.set(location.name, entry);
      replaced?.index.close();
    }
    observer?.opened(entry.index);
    if (location.insteadOf) observer?.note(`${location.insteadOf} is not indexed, so this is from ${location.name}.`);
    entry.index.refresh();
    return entry.index;
  }

  function context(signal?: AbortSignal, observer?: Observer): Context {
    const snapshot: Context["snapshot"] = async ({ repo, rev, patch }) => {
      const found = await (await open(repo, observer)).snapshot(rev, observer?.note);
      return patch ? (await import("../evidence/patched-snapshot.js")).withPatch(found, patch) : found;
    };
    return { home, signal, open: (repo) => open(repo, observer), snapshot };
  }

  return {
    context,
    async ask(name, given, { signal, oneThread } = {}) {
      const { input, remarks } =
        "case" in given && given.case
          ? (await import("../case/query-scope.js")).scopeByCase(home, name, given, given.case)
          : { input: given, remarks: [] };
      let place = home;
      try {
        const handler = await handlers[name]();
        // A query holds no transaction, which would keep the log from being emptied. So one that a removal overtook
        // may have missed rows, and is asked again.
        for (;;) {
          const watches: (() => boolean)[] = [];
          const notes = new Set<string>(remarks);
          const observer: Observer = {
            opened(index) {
              place = index.location.folder;
              watches.push(index.watchForErasure());
            },
            note: (text) => notes.add(text),
          };
          const answering = handler(input as typeof given, { ...context(signal, observer), oneThread });
          await answering.catch(() => {});
          if (watches.some((erased) => erased())) continue;
          const answer = await answering;
          return { ...answer, notes: [...notes, ...answer.notes] };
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
