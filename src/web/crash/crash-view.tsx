import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import type { Triage } from "../../contract/operations/crash.js";
import { renderFault } from "../../contract/operations/crash-text.js";
import { counted } from "../../contract/wording.js";
import { useAnswer } from "../api.js";
import { useSavedTriage } from "../cases/use-case.js";
import { Pinned, useChangedUrl, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf } from "../parts/answers.js";
import { Empty, Loaded } from "../parts/states.js";
import { CrashChooser } from "./crash-chooser.js";
import { FrameSource } from "./frame-source.js";
import { repairedUrl, useReport } from "./report-in-url.js";
import { selectionOf } from "./selection.js";
import { Stacks } from "./stacks.js";
import { StartWork } from "./start-work.js";
import { Suspects } from "./suspects.js";

export function CrashView(): ReactNode {
  const { case: id } = useParameters();
  const report = useReport();
  if (id) return <CrashOfCase id={id} />;
  if (report) return <CrashOfReport report={report} />;
  const repaired = repairedUrl();
  return repaired ? <Redirect to={repaired} replace /> : <DamagedLink />;
}

function DamagedLink(): ReactNode {
  return (
    <Empty title="This link's report is missing or cut short">
      A crash's link carries the whole report after its #, and some programs shorten long links. Ask for it again as a
      file, or <Link href={useUrl()("/", { commit: undefined })}>paste the report</Link>.
    </Empty>
  );
}

function CrashOfReport({ report }: { report: string }): ReactNode {
  const { crash = "1", commit } = useParameters();
  const number = Number(crash);
  const triage = useAnswer("triage", { report, crash: number });
  const editUrl = useUrl()("/", { commit: undefined }) + location.hash;
  const unpinnedUrl = useChangedUrl()({ commit: undefined });
  return (
    <>
      <Loaded query={triage} waiting="Ranking functions and commits">
        {(answer) => (
          // Triage may choose the revision from the report, so pin the rest of the view to that revision.
          <Pinned repo={answer.repo} commit={answer.commit}>
            <Triaged triage={answer} link={<Link href={editUrl}>Edit the report</Link>}>
              <StartWork report={report} crash={number} />
              <CrashChooser crashes={answer.crashes} number={number} />
            </Triaged>
          </Pinned>
        )}
      </Loaded>
      {triage.isLoadingError && commit && (
        <p className="empty">
          This link is for commit {commit}. <Link href={unpinnedUrl}>Show the crash at today's revision</Link>
        </p>
      )}
    </>
  );
}

function CrashOfCase({ id }: { id: string }): ReactNode {
  const url = useUrl();
  return (
    <Loaded query={useSavedTriage(id)}>
      {(triage) => (
        <Pinned repo={triage.repo} commit={triage.commit}>
          <Triaged triage={triage} link={<Link href={url(`/cases/${id}`)}>As triaged for case {id}</Link>} />
        </Pinned>
      )}
    </Loaded>
  );
}

function Triaged({ triage, link, children }: { triage: Triage; link: ReactNode; children?: ReactNode }): ReactNode {
  const { crash, tree } = triage;
  const selection = selectionOf(triage, useParameters().at);
  useTitle(crash.title);

  return (
    <div className="crash">
      <header className="crash-heading">
        <div>
          <h1>{crash.title}</h1>
          <p className="facts">
            <span className="badge bad">{crash.kind}</span>
            {crash.access && (
              <span>{`${crash.access.type}${crash.access.size ? ` of ${counted(crash.access.size, "byte")}` : ""}`}</span>
            )}
            {renderFault(crash).map((fact) => (
              <span key={fact}>{fact}</span>
            ))}
            {crash.task && <span>task {crash.task}</span>}
            {crash.release && <span>kernel {crash.release}</span>}
            <AsOf repo={triage.repo} commit={triage.commit} />
            {tree.match === "different" && <span className="badge warn">not the report's version</span>}
            {link}
          </p>
        </div>
        {children}
      </header>
      <div className="panes">
        <Stacks triage={triage} selected={selection?.place?.frame} />
        <section className="pane code" aria-label="Source">
          {selection ? (
            <FrameSource key={selection.key} selection={selection} triage={triage} />
          ) : (
            <Empty title="No stack survived in this report" />
          )}
        </section>
        <Suspects triage={triage} selected={selection?.key} />
      </div>
    </div>
  );
}
