import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { errorOf } from "../../contract/errors.js";
import { hasEnded, type JobEvent } from "../../contract/jobs.js";
import type { Progress } from "../../contract/progress.js";
import { describeUsage, type RunEvent } from "../../contract/run-events.js";
import { answers, client } from "../api.js";
import { ScopeContext, useTitle } from "../navigation.js";
import { AsOf } from "../parts/answers.js";
import { Failed, Loaded, Loading } from "../parts/states.js";
import { Candidates } from "./candidates.js";
import { JobResult } from "./job-result.js";
import { OutcomeBadge } from "./outcome-badge.js";
import { Steps } from "./steps.js";

interface Followed {
  run: RunEvent[];
  progress?: Progress | undefined;
  error?: Error;
}

function withEvent(followed: Followed, event: JobEvent): Followed {
  if (event.type === "progress") return { ...followed, progress: event };
  if (event.type !== "run") return followed;
  // A resumed run tells its story again from the start.
  return { run: event.event.type === "started" ? [event.event] : [...followed.run, event.event] };
}

function useFollowed(id: string): Followed {
  const [followed, setFollowed] = useState<Followed>({ run: [] });
  useEffect(() => {
    const leave = new AbortController();
    async function follow(): Promise<void> {
      for await (const event of client.jobs.follow(id, { signal: leave.signal })) {
        setFollowed((before) => withEvent(before, event));
        if (event.type === "state") answers.invalidateQueries({ queryKey: ["job", id] });
      }
    }
    follow().catch((error) => leave.signal.aborted || setFollowed((before) => ({ ...before, error })));
    return () => leave.abort();
  }, [id]);
  return followed;
}

export function JobView({ id }: { id: string }): ReactNode {
  const job = useQuery({
    queryKey: ["job", id],
    queryFn: ({ signal }) => client.jobs.get(id, { signal }),
    refetchInterval: ({ state }) => state.data !== undefined && !hasEnded(state.data.state) && 2000,
  });
  const { run, progress, error } = useFollowed(id);
  const cancel = useMutation({ mutationFn: () => client.jobs.cancel(id) });
  const started = run.find((event) => event.type === "started");
  const usage = run.findLast((event) => event.type === "usage");
  const trouble = error ?? cancel.error;
  useTitle(job.data?.title);

  return (
    <Loaded query={job}>
      {(data) => (
        // Links in the steps and the findings must lead to the revision that the job worked on.
        <ScopeContext value={{ repo: data.repo, rev: started?.commit.slice(0, 12) }}>
          <div className="page wide">
            <div className="controls">
              <h1>{data.title}</h1>
              {!hasEnded(data.state) && (
                <button type="button" className="push" onClick={() => cancel.mutate()}>
                  Cancel
                </button>
              )}
            </div>
            <p className="facts">
              <OutcomeBadge outcome={data.verdict ?? data.state} concerns={data.concernCount} />
              <span>{data.kind}</span>
              {started ? <AsOf repo={started.repo} commit={started.commit} /> : <span>{data.repo}</span>}
              {started && <span>{started.model ?? "no model"}</span>}
              {usage && <span>{describeUsage(usage)}</span>}
            </p>
            {trouble && <Failed error={trouble} />}
            {data.failure && <Failed error={errorOf(data.failure)} />}
            <div className={run.length > 0 ? "halves run" : undefined}>
              {run.length > 0 && <Steps events={run} />}
              <div>
                {!hasEnded(data.state) && <Activity queued={data.state === "queued"} progress={progress} />}
                <JobResult job={data} />
                <Candidates events={run} ended={hasEnded(data.state)} />
              </div>
            </div>
          </div>
        </ScopeContext>
      )}
    </Loaded>
  );
}

function Activity({ queued, progress }: { queued: boolean; progress: Progress | undefined }): ReactNode {
  if (queued) return <Loading>Waiting for its turn</Loading>;
  const { stage = "Working", message, done, total } = progress ?? {};
  return (
    <Loading>
      {[stage, message].filter(Boolean).join(": ")}
      {done !== undefined && total ? <progress value={done} max={total} /> : null}
      {done !== undefined && `${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}`}
    </Loading>
  );
}
