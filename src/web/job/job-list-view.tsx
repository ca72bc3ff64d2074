import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { JobPage } from "../../contract/jobs.js";
import { client } from "../api.js";
import { urlOf, useTitle } from "../navigation.js";
import { More } from "../parts/answers.js";
import { Empty, Loaded } from "../parts/states.js";
import { OutcomeBadge } from "./outcome-badge.js";

export function JobListView(): ReactNode {
  const pages = useInfiniteQuery<JobPage>({
    queryKey: ["jobs"],
    queryFn: ({ pageParam }) => client.jobs.list({ cursor: pageParam as string | undefined }),
    initialPageParam: undefined,
    getNextPageParam: ({ next }) => next,
    refetchInterval: 2000,
    staleTime: 0,
  });
  useTitle("Jobs");

  return (
    <Loaded query={pages}>
      {(data) => {
        const jobs = data.pages.flatMap((page) => page.results);
        if (jobs.length === 0) return <Empty title="No jobs yet">Triage a crash, then choose “Start a fix”.</Empty>;
        return (
          <div className="page">
            <h1>Jobs</h1>
            <ul className="rows card">
              {jobs.map(({ id, kind, repo, title, state, verdict, concernCount, createdAt }) => (
                <li key={id}>
                  <div className="row-title">
                    <Link href={urlOf(`/jobs/${id}`, { repo })} data-row>
                      {title}
                    </Link>
                    <span className="push">
                      <OutcomeBadge outcome={verdict ?? state} concerns={concernCount} />
                    </span>
                  </div>
                  <div className="faint small">
                    {kind} · {repo} · {new Date(createdAt).toLocaleString()}
                  </div>
                </li>
              ))}
            </ul>
            <More pages={pages} />
          </div>
        );
      }}
    </Loaded>
  );
}
