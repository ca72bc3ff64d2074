import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { CallerError } from "../../contract/errors.js";
import { hasEnded, type Job, type JobEvent } from "../../contract/jobs.js";
import type { Progress } from "../../contract/progress.js";
import type { RunEvent } from "../../contract/run-events.js";
import { answers, client } from "../api.js";

const RETRY_MS = 2000;

export function useJob(id: string): UseQueryResult<Job> {
  return useQuery({
    queryKey: ["job", id],
    queryFn: ({ signal }) => client.jobs.get(id, { signal }),
    refetchInterval: ({ state }) => state.data !== undefined && !hasEnded(state.data.state) && RETRY_MS,
  });
}

interface Followed {
  run: RunEvent[];
  progress?: Progress | undefined;
}

function withEvent(followed: Followed, event: JobEvent): Followed {
  if (event.type === "progress") return { ...followed, progress: event };
  if (event.type === "state") return { run: followed.run };
  // A resumed run replays its events from the start, so the earlier ones are dropped.
  return { run: event.event.type === "started" ? [event.event] : [...followed.run, event.event] };
}

/**
 * Streams a job's events until it ends. If the client gives up on an unreachable server, this reconnects from the
 * start.
 */
async function follow(id: string, signal: AbortSignal, show: (followed: Followed) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      let followed: Followed = { run: [] };
      for await (const event of client.jobs.follow(id, { signal })) {
        followed = withEvent(followed, event);
        show(followed);
        if (event.type === "state") answers.invalidateQueries({ queryKey: ["job", id] });
      }
      return;
    } catch (error) {
      if (error instanceof CallerError) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

export function useFollowed(id: string): Followed {
  const [followed, setFollowed] = useState<Followed>({ run: [] });
  useEffect(() => {
    const leave = new AbortController();
    follow(id, leave.signal, setFollowed);
    return () => leave.abort();
  }, [id]);
  return followed;
}

/** What a job was started with; no data once the server has dropped it. */
export function useJobInput(id: string): UseQueryResult<Record<string, unknown>> {
  return useQuery({ queryKey: ["job-input", id], queryFn: async () => (await client.jobs.input(id)).input });
}
