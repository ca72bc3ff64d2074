import { execFileSync } from "node:child_process";
import { createRepository } from "../support/repository.js";

/** A repository with one empty commit for each subject, oldest first. */
export function repositoryOf(subjects: string[]) {
  const repository = createRepository();
  const stream = subjects.map(
    (subject, at) =>
      `commit refs/heads/main\ncommitter Example <example@example.org> ${1_500_000_000 + at} +0000\n` +
      `data ${Buffer.byteLength(subject)}\n${subject}\n`,
  );
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repository.path, input: stream.join("") });
  return repository;
}

export const numbered = (subject: string, count: number) =>
  Array.from({ length: count }, (_, at) => `${subject} ${at}`);
export const subjects = ({ results }: { results: { subject: string }[] }) => results.map(({ subject }) => subject);
export const STAGES = { only: ["history", "embeddings"] };
