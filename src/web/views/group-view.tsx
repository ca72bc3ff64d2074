import { type ReactNode, useMemo } from "react";
import { useLocation } from "wouter";
import { joinLogs, type NamedText, splitLogs } from "../../contract/named-logs.js";
import type { CrashGroup } from "../../contract/operations/group.js";
import { amount, counted } from "../../contract/wording.js";
import { useAnswer } from "../api.js";
import { useStored } from "../browser/stored.js";
import { crashUrl } from "../crash/report-in-url.js";
import { useScope, useTitle } from "../navigation.js";
import { AsOf, Notes } from "../parts/answers.js";
import { ActionButton, Disclosure, FileChooser } from "../parts/controls.js";
import { CommitRow } from "../parts/lists.js";
import { Empty, Loaded } from "../parts/states.js";

const STATUS_BADGES = {
  "fixed-here": <span className="badge good">this revision has the fix</span>,
  "fixed-later": <span className="badge warn">this revision lacks the fix</span>,
  unknown: <span className="badge">no fix is known</span>,
};

/** Logs are too long for a URL, so the tab keeps them. */
export const useLogs = (): ReturnType<typeof useStored<NamedText[]>> => useStored(sessionStorage, "faultline-logs");

export function GroupView(): ReactNode {
  const [logs, setLogs] = useLogs();
  const report = useMemo(() => joinLogs(logs ?? []), [logs]);
  const grouped = useAnswer("group", { report }, report !== "");
  useTitle("Group logs");

  // Skip logs that were already added, or their crashes would be counted twice.
  function add(added: NamedText[]): void {
    const isNew = ({ name, text }: NamedText): boolean => !logs?.some((log) => log.name === name && log.text === text);
    setLogs([...(logs ?? []), ...added.filter(isNew)]);
  }

  return (
    <div className="page">
      <h1>Which bugs are in these logs?</h1>
      <p className="faint">
        Each bug gets one row, the commonest first, with the commit that fixes it if one quotes it.
      </p>
      <div className="controls">
        <FileChooser label="Add logs" multiple take={add} />
        {logs && (
          <>
            <span>{counted(logs.length, "log")}</span>
            <button type="button" onClick={() => setLogs()}>
              Clear
            </button>
          </>
        )}
      </div>
      {report === "" ? (
        <Empty title="Drop any number of logs here" />
      ) : (
        <Loaded query={grouped} waiting="Reading the logs, and looking for fixes">
          {({ groups, notes, repo, commit }) => (
            <>
              <Notes notes={notes} />
              {groups.length === 0 && <Empty title="No crash was found" />}
              <ol className="rows card groups">
                {groups.map((group, index) => (
                  <Group key={index} group={group} report={report} />
                ))}
              </ol>
              <p className="after-list">{repo && commit && <AsOf repo={repo} commit={commit} />}</p>
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}

function Group({ group, report }: { group: CrashGroup; report: string }): ReactNode {
  const { title, otherTitles, count, sources, example, firstVersion, lastVersion, status, fix } = group;
  const [, navigate] = useLocation();
  const scope = useScope();
  const versions = [...new Set([firstVersion, lastVersion])].filter(Boolean).join(" to ");

  async function triage(): Promise<void> {
    const log = splitLogs(report).find(({ name }) => name === example.source);
    navigate(await crashUrl(log?.text ?? "", scope, example.crash));
  }

  return (
    <li>
      <strong className="count" title={counted(count, "time")}>
        {amount(count)}
      </strong>
      <div className="grow">
        <div className="row-title">
          <ActionButton work={triage} className="link" data-row>
            {title}
          </ActionButton>
          <span className="push">{STATUS_BADGES[status]}</span>
        </div>
        {otherTitles.map((other) => (
          <div key={other} className="faint small">
            also {other}
          </div>
        ))}
        <Disclosure
          name={title}
          className="small"
          summary={[counted(sources.length, "log"), versions].filter(Boolean).join(" · ")}
        >
          <span className="mono">{sources.join(", ")}</span>
        </Disclosure>
        {fix && (
          <ul className="rows fix">
            <CommitRow commit={fix} />
          </ul>
        )}
      </div>
    </li>
  );
}
