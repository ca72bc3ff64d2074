import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { errorOf } from "../../contract/errors.js";
import { hasEnded, type Job, type JobKind, type JobRequest } from "../../contract/jobs.js";
import { describeUsage } from "../../contract/run-events.js";
import { answers, client } from "../api.js";
import { crashUrl } from "../crash/report-in-url.js";
import { Pinned, urlOf, useScope, useTitle, useUrl } from "../navigation.js";
import { ActionButton } from "../parts/controls.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";
import { Failed, Loaded, Outage } from "../parts/states.js";
import { Activity } from "./activity.js";
import { Candidates, Salvaged } from "./candidates.js";
import { commitOf, JobFacts } from "./job-facts.js";
import { JobResult } from "./job-result.js";
import { Steps } from "./steps.js";
import { useFollowed, useJob, useJobInput } from "./use-job.js";

export function JobView({ id }: { id: string }): ReactNode {
  const job = useJob(id);
  useTitle(job.data?.title);
  return (
    <Loaded query={job}>
      {(data) => (
        // Links in the steps and the findings must lead to the revision that the job worked on.
        <Pinned repo={data.repo} commit={commitOf(data)}>
          <ShownJob job={data} outage={job.error} />
        </Pinned>
      )}
    </Loaded>
  );
}

function ShownJob({ job, outage }: { job: Job; outage: Error | null }): ReactNode {
  const { id, kind, repo, state } = job;
  const { run, progress } = useFollowed(id);
  const input = useJobInput(id).data;
  const [, navigate] = useLocation();
  const url = useUrl();
  const started = run.find((event) => event.type === "started");
  const usage = run.findLast((event) => event.type === "usage");
  const isCutShort = hasEnded(state) && state !== "done";

  const cancel = async (): Promise<unknown> => answers.setQueryData(["job", id], await client.jobs.cancel(id));
  async function startAgain(fresh: boolean): Promise<void> {
    await cancel();
    // `fresh` is overridden, so that retrying a job that started anew resumes its run instead of starting over again.
    const again = { ...input, ...(input && "fresh" in input && { fresh }) } as JobRequest<JobKind>;
    navigate(urlOf(`/jobs/${(await client.jobs.start(kind, again)).id}`, { repo }));
  }

  return (
    <div className="page wide">
      <div className="controls">
        <h1 className="grow">{job.title}</h1>
        {!hasEnded(state) && <ActionButton work={cancel}>Cancel</ActionButton>}
        {isCutShort && input && (
          <ActionButton work={() => startAgain(false)} className="primary">
            Retry
          </ActionButton>
        )}
      </div>
      <p className="facts">
        <OutcomeBadge outcome={job.verdict ?? state} concerns={job.concernCount} />
        <JobFacts job={job} />
        {usage && <span>{describeUsage(usage)}</span>}
        <CrashLink job={job} />
        {job.case && <Link href={url(`/cases/${job.case}`)}>The case, with its experiments</Link>}
      </p>
      <Outage error={outage} />
      {job.failure && <Failed error={errorOf(job.failure)} />}
      {started?.resumed && (
        <div className="note controls">
          <span className="grow">
            This job resumes run {started.run}, which had stopped. What that run did is replayed, and not paid for
            again.
          </span>
          {input && <ActionButton work={() => startAgain(true)}>Start anew</ActionButton>}
        </div>
      )}
      <div className={run.length > 0 ? "halves run" : undefined}>
        {run.length > 0 && <Steps events={run} />}
        <div>
          {!hasEnded(state) && !outage && <Activity queued={state === "queued"} progress={progress} />}
          <JobResult job={job} />
          {isCutShort && job.case && <Salvaged id={job.case} events={run} />}
          <Candidates events={run} ended={hasEnded(state)} />
        </div>
      </div>
    </div>
  );
}

/** Links to the report that the job was given, or else to the triage that its case has saved. */
function CrashLink({ job }: { job: Job }): ReactNode {
  const scope = useScope();
  const input = useJobInput(job.id);
  const { report, crash = 1 } = input.data ?? {};
  const ofReport = useQuery({
    queryKey: ["job-crash", job.id, scope],
    queryFn: () =>
      crashUrl(
        String(report),
        { rev: job.rev ?? undefined, ...(scope.commit ? scope : { repo: job.repo }) },
        Number(crash),
      ),
    enabled: typeof report === "string",
  });
  if (input.isPending || ofReport.isLoading) return null;
  const href = ofReport.data ?? (job.case && urlOf("/crash", { ...scope, case: job.case }));
  return href && <Link href={href}>The crash</Link>;
}
