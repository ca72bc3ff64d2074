import type { ReactNode } from "react";
import { Link } from "wouter";
import { hasEnded } from "../../contract/jobs.js";
import { Pinned, useChangedUrl, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf } from "../parts/answers.js";
import { Disclosure } from "../parts/controls.js";
import { Linked } from "../parts/linked.js";
import { Loaded, Outage } from "../parts/states.js";
import { Tabs } from "../parts/tabs.js";
import { CaseJobs } from "./case-jobs.js";
import { CaseState } from "./case-state.js";
import { Edits } from "./edits.js";
import { Lab } from "./lab.js";
import { Mail } from "./mail.js";
import { Timeline } from "./timeline.js";
import { type ShownCase, useCase, useJobsOfCase, useSavedTriage } from "./use-case.js";
import { Verdict } from "./verdict.js";

/** `id` may end in a trajectory's number, as in `3f9c.2`. */
export function CaseView({ id }: { id: string }): ReactNode {
  const [start = "", trajectory] = id.split(".");
  const whole = useCase(start);
  useTitle(whole.data?.title);
  return (
    <Loaded query={whole}>
      {(shown) => (
        <Pinned repo={shown.repo} commit={shown.commit}>
          <Case whole={shown} trajectory={trajectory} outage={whole.error} />
        </Pinned>
      )}
    </Loaded>
  );
}

interface CaseProps {
  whole: ShownCase;
  trajectory: string | undefined;
  outage: Error | null;
}

function Case({ whole, trajectory, outage }: CaseProps): ReactNode {
  const { case: id, title, repo, commit, target, steps } = whole;
  const changed = useChangedUrl();
  const jobs = useJobsOfCase(id).data ?? [];
  const isBusy = jobs.some(({ state }) => !hasEnded(state));
  // Until a `fix` run has chosen its patch, only its trajectories (independent attempts) have edits, so show the first.
  const trajectories = [...new Set(steps.flatMap((step) => step.trajectory || []))];
  const latest = whole.diff || whole.outcome ? 0 : (trajectories[0] ?? 0);
  const chosen = Number(useParameters().trajectory ?? trajectory ?? latest);
  const labels = Object.fromEntries(
    [0, ...trajectories].map((each) => [each, each ? `Trajectory ${each}` : "The case"]),
  );
  const working = useCase(chosen ? `${id}.${chosen}` : id);

  return (
    <div className="page wide case">
      <h1>{title}</h1>
      <p className="facts">
        <CaseState summary={whole} />
        <span>
          case <span className="mono">{id}</span>
        </span>
        <AsOf repo={repo} commit={commit} />
        <span>{target ? `target ${target.name ?? `${target.kind}, from the command line`}` : "no target"}</span>
      </p>
      <Outage error={outage} />
      <Report id={id} startsOpen={steps.length === 0} />
      <div className="halves">
        <div>
          <h2>Experiments</h2>
          {working.data && <Lab shown={working.data} isBusy={isBusy} />}
          <CaseJobs jobs={jobs} />
          <Timeline id={id} steps={steps} />
        </div>
        <div>
          {trajectories.length > 0 && (
            <Tabs labels={labels} current={String(chosen)} urlOf={(other) => changed({ trajectory: other })} />
          )}
          <Loaded query={working}>
            {(shown) => (
              <>
                <section aria-label="Verdict">
                  <h2>Verdict</h2>
                  {shown.validation ? (
                    <Verdict validation={shown.validation} />
                  ) : (
                    <p className="faint">
                      {shown.diff ? "The edits were not validated as they are now." : "None yet."}
                    </p>
                  )}
                </section>
                <Edits shown={shown} isBusy={isBusy} />
                <Mail shown={shown} isBusy={isBusy} />
              </>
            )}
          </Loaded>
        </div>
      </div>
    </div>
  );
}

function Report({ id, startsOpen }: { id: string; startsOpen: boolean }): ReactNode {
  const url = useUrl();
  const text = useSavedTriage(id).data?.crash.text;
  // A backport's case has no report.
  if (!text) return null;
  const summary = (
    <>
      The report · <Link href={url("/crash", { case: id })}>Its stacks and suspects</Link>
    </>
  );
  return (
    <Disclosure name="report" summary={summary} startsOpen={startsOpen} className="report">
      <pre className="console">
        <Linked text={text} />
      </pre>
    </Disclosure>
  );
}
