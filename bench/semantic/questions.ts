import { readFileSync } from "node:fs";
import type { RevisionHistory } from "../../src/evidence/history/revision-history.js";

export interface Question {
  text: string;
  /** The commit whose history is searched. */
  asOf: number;
  answers: number[];
}

/**
 * A fix's subject, answered by the commits that its `Fixes:` tags name by hash, as of the fix's parent. Only fixes
 * whose hash starts with 8 to f are used: the weights were chosen on the others.
 */
export function fixQuestions({ reader, ancestors }: RevisionHistory): Question[] {
  return reader.fixingCommits().flatMap((fix) => {
    const { sha, subject } = reader.commit(fix);
    const [asOf] = reader.graph.parents(fix);
    // A revert's subject quotes its answer.
    if (sha < "8" || asOf === undefined || !ancestors.has(fix) || /\brevert/i.test(subject)) return [];
    const named = reader
      .linksFrom(fix)
      .flatMap(({ kind, hash }) => (kind === "fixes" && hash ? reader.withHash(hash) : []));
    const answers = named.filter((id) => reader.graph.reaches(asOf, id));
    return answers.length > 0 ? { text: subject, asOf, answers } : [];
  });
}

/** Linux commits, described in other words than their own. None was used to choose a weight. */
export function paraphraseQuestions(history: RevisionHistory): Question[] {
  const file = new URL("paraphrases.json", import.meta.url);
  const { questions } = JSON.parse(readFileSync(file, "utf8")) as { questions: Record<string, string> };
  return Object.entries(questions).map(([sha, text]) => ({
    text,
    asOf: history.tip,
    answers: [history.find(sha, false)],
  }));
}
