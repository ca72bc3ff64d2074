import type { ReactNode } from "react";
import { Link } from "wouter";
import { client, usePolledPages } from "../api.js";
import { urlOf, useTitle } from "../navigation.js";
import { AsOf, More, Notes } from "../parts/answers.js";
import { Empty, Loaded, Outage } from "../parts/states.js";
import { CaseState } from "./case-state.js";

export function CaseListView(): ReactNode {
  const pages = usePolledPages("cases", (cursor) => client.cases("case-list", { cursor }), 3000);
  useTitle("Cases");

  return (
    <Loaded query={pages}>
      {(data) => {
        const cases = data.pages.flatMap((page) => page.results);
        return (
          <div className="page">
            <h1>Cases</h1>
            <Outage error={pages.error} />
            <Notes notes={data.pages.flatMap((page) => page.notes)} />
            {cases.length === 0 && (
              <Empty title="No cases yet">
                Triage a crash, then choose “Open a case”. One that your agent opens over MCP appears here too.
              </Empty>
            )}
            <ul className="rows card">
              {cases.map((summary) => (
                <li key={summary.case}>
                  <div className="row-title">
                    <Link href={urlOf(`/cases/${summary.case}`, { repo: summary.repo })} data-row>
                      {summary.title}
                    </Link>
                    <span className="push">
                      <CaseState summary={summary} />
                    </span>
                  </div>
                  <div className="faint small">
                    <span className="mono">{summary.case}</span> · <AsOf repo={summary.repo} commit={summary.commit} />{" "}
                    · {[new Date(summary.openedAt).toLocaleString(), ...summary.edited].join(" · ")}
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
