import type { ReactNode } from "react";
import { Link } from "wouter";
import { client, usePolledPages } from "../api.js";
import { urlOf, useTitle } from "../navigation.js";
import { More } from "../parts/answers.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";
import { Empty, Loaded, Outage } from "../parts/states.js";
import { JobFacts } from "./job-facts.js";

export function JobListView(): ReactNode {
  const pages = usePolledPages("jobs", (cursor) => client.jobs.list({ cursor }), 2000);
  useTitle("Jobs");

  return (
    <Loaded query={pages}>
      {(data) => {
        const jobs = data.pages.flatMap((page) => page.results);
        if (jobs.length === 0) return <Empty title="No jobs yet">Triage a crash, then choose “Start a fix”.</Empty>;
        return (
          <div className="page">
            <h1>Jobs</h1>
            <Outage error={pages.error} />
            <ul className="rows card">
              {jobs.map((job) => (
                <li key={job.id}>
                  <div className="row-title">
                    <Link href={urlOf(`/jobs/${job.id}`, { repo: job.repo })} data-row>
                      {job.title}
                    </Link>
                    <span className="push">
                      <OutcomeBadge outcome={job.verdict ?? job.state} concerns={job.concernCount} />
                    </span>
                  </div>
                  <div className="facts small">
                    <JobFacts job={job} />
                    <span>{new Date(job.createdAt).toLocaleString()}</span>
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
