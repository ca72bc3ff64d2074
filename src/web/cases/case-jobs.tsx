import type { ReactNode } from "react";
import { Link } from "wouter";
import { errorOf } from "../../contract/errors.js";
import { hasEnded, type JobSummary } from "../../contract/jobs.js";
import { client } from "../api.js";
import { Activity } from "../job/activity.js";
import { useFollowed, useJob } from "../job/use-job.js";
import { useUrl } from "../navigation.js";
import { ActionButton } from "../parts/controls.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";
import { Failed } from "../parts/states.js";
import { refreshCases } from "./use-case.js";

/**
 * Shows a case's unfinished jobs, whoever started them, its last job's failure, and a link to the job that opened it.
 */
export function CaseJobs({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const url = useUrl();
  const [newest] = jobs;
  const fix = jobs.find(({ kind }) => !kind.startsWith("case-"));
  return (
    <>
      {jobs
        .filter(({ state }) => !hasEnded(state))
        .map((job) => (
          <Unfinished key={job.id} job={job} />
        ))}
      {newest?.state === "failed" && <Failure id={newest.id} />}
      {fix && (
        <p>
          <Link href={url(`/jobs/${fix.id}`)}>
            The steps of its {fix.kind} job, with {fix.model ?? "no model"}
          </Link>{" "}
          <OutcomeBadge outcome={fix.state} />
        </p>
      )}
    </>
  );
}

function Unfinished({ job: { id, kind, state } }: { job: JobSummary }): ReactNode {
  return (
    <div className="card controls under-way">
      <strong>{kind.replace("case-", "")}</strong>
      {state === "running" ? <Running id={id} /> : <Activity queued progress={undefined} />}
      <ActionButton work={() => client.jobs.cancel(id).then(refreshCases)} className="push">
        Cancel
      </ActionButton>
    </div>
  );
}

/**
 * Streams a job's progress. Only running jobs get a stream, since a browser opens at most six connections to a server.
 */
function Running({ id }: { id: string }): ReactNode {
  return <Activity queued={false} progress={useFollowed(id).progress} />;
}

function Failure({ id }: { id: string }): ReactNode {
  const failure = useJob(id).data?.failure;
  return failure && <Failed error={errorOf(failure)} />;
}
