import type { ReactNode } from "react";
import { Link, Redirect, useLocation } from "wouter";
import type { Triage } from "../../contract/operations/crash.js";
import { renderFault } from "../../contract/operations/crash-text.js";
import { useAnswer } from "../api.js";
import { ScopeContext, useChangedUrl, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf } from "../parts/answers.js";
import { Empty, Loaded } from "../parts/states.js";
import { FrameSource } from "./frame-source.js";
import { useReport } from "./report-in-url.js";
import { selectionOf } from "./selection.js";
import { Stacks } from "./stacks.js";
import { StartFix } from "./start-fix.js";
import { Suspects } from "./suspects.js";

export function CrashView(): ReactNode {
  const report = useReport();
  const { crash = "1" } = useParameters();
  const triage = useAnswer("triage", { report, crash: Number(crash) }, report !== "");
  const url = useUrl();
  useTitle(triage.data?.crash.title);
  if (!report) return <Redirect to={url("/")} replace />;

  return (
    <Loaded query={triage} waiting="Ranking functions and commits">
      {(answer) => (
        // Triage may choose the revision from the report, and all that is shown beside it must be of that one.
        <ScopeContext value={{ repo: answer.repo, rev: answer.commit.slice(0, 12) }}>
          <Triaged triage={answer} report={report} editUrl={url("/") + location.hash} />
        </ScopeContext>
      )}
    </Loaded>
  );
}

function Triaged({ triage, report, editUrl }: { triage: Triage; report: string; editUrl: string }): ReactNode {
  const { crash: number = "1", at } = useParameters();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  const { crash, crashes, tree } = triage;
  const selection = selectionOf(triage, at);

  return (
    <div className="crash">
      <header className="crash-heading">
        <div>
          <h1>{crash.title}</h1>
          <p className="facts">
            <span className="badge bad">{crash.kind}</span>
            {crash.access && (
              <span>{`${crash.access.type}${crash.access.size ? ` of ${crash.access.size} bytes` : ""}`}</span>
            )}
            {renderFault(crash).map((fact) => (
              <span key={fact}>{fact}</span>
            ))}
            {crash.task && <span>task {crash.task}</span>}
            {crash.release && <span>kernel {crash.release}</span>}
            <AsOf repo={triage.repo} commit={triage.commit} />
            {tree.match === "different" && <span className="badge warn">not the report's version</span>}
            <Link href={editUrl}>Edit the report</Link>
          </p>
        </div>
        {crashes.length > 1 && (
          <select
            aria-label="Crash"
            value={number}
            onChange={({ target }) => navigate(changed({ crash: target.value, at: undefined }))}
          >
            {crashes.map((other) => (
              <option key={other.number} value={other.number}>
                {other.number}. {other.title}
              </option>
            ))}
          </select>
        )}
        <StartFix report={report} crash={Number(number)} />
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
