/// <reference lib="es2024.string" />
import type { CommitDocument } from "../../contract/history-facts.js";
import type { Embedder } from "./embedder.js";

/** Embeds commits and queries in one vector space, where the dot product measures similarity. */
export interface Encoder {
  /** How many commits to pass at once: a few seconds of work, which is the most that an interruption can lose. */
  batchSize: number;
  encodeCommits(commits: CommitDocument[], signal?: AbortSignal): Promise<Float32Array[]>;
  encodeQuery(text: string): Promise<Float32Array>;
}

const BODY_CHARACTERS = 600;
const QUERY_CHARACTERS = 2000;

export function startOfBody({ body }: CommitDocument): string {
  return body.replace(/\s+/g, " ").slice(0, BODY_CHARACTERS);
}

export function startOfQuery(text: string): string {
  return text.slice(0, QUERY_CHARACTERS).toWellFormed();
}

/** A commit as one text. The body comes last, since a model truncates long input. */
export function commitText(commit: CommitDocument): string {
  const changed = [...commit.paths.slice(0, 3), ...commit.functions.slice(0, 4)].join(" ");
  return [commit.subject.slice(0, 300), changed.slice(0, 400), startOfBody(commit)].join("\n").toWellFormed();
}

/** The conventional encoder: the model embeds each commit as one text. `wordEncoder` is the fast one. */
export function textEncoder(embedder: Embedder): Encoder {
  return {
    batchSize: 512,
    encodeCommits: (commits, signal) => embedder.embed(commits.map(commitText), signal),
    async encodeQuery(text) {
      const [vector] = await embedder.embed([startOfQuery(text)]);
      return vector as Float32Array;
    },
  };
}
