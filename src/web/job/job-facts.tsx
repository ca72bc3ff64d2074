import type { ReactNode } from "react";
import { type JobSummary, jobOperations } from "../../contract/jobs.js";
import { AsOf } from "../parts/answers.js";

export const commitOf = ({ rev }: JobSummary): string | undefined =>
  rev && /^[0-9a-f]{12,}$/.test(rev) ? rev : undefined;

/** Shows a job's kind, revision, model and target. They are available as soon as it is queued. */
export function JobFacts({ job }: { job: JobSummary }): ReactNode {
  const { kind, repo, rev, model, target } = job;
  const commit = commitOf(job);
  const fields = jobOperations[kind].input.shape;
  return (
    <>
      <span>{kind.replace("-", " ")}</span>
      {commit ? <AsOf repo={repo} commit={commit} /> : <span>{rev ? `${repo} at ${rev}` : repo}</span>}
      {"model" in fields && <span>{model ? `model ${model}` : "no model"}</span>}
      {"target" in fields && (target || !kind.startsWith("case-")) && (
        <span>{target ? `target ${target}` : "no target"}</span>
      )}
    </>
  );
}
