import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Triage } from "../../contract/operations/crash.js";
import { commitsHeading, laterFixesHeading } from "../../contract/operations/crash-text.js";
import type { CommitSummary } from "../../contract/scope.js";
import { wholePercent } from "../../contract/wording.js";
import { FileLink, useChangedUrl } from "../navigation.js";
import { Notes } from "../parts/answers.js";
import { Disclosure } from "../parts/controls.js";
import { CommitRow, Reasons } from "../parts/lists.js";
import { usePane } from "../parts/pane.js";
import { suspectKey } from "./selection.js";

const FIRST_SHOWN = 3;

export function Suspects({ triage, selected }: { triage: Triage; selected: string | undefined }): ReactNode {
  const changed = useChangedUrl();
  const focus = triage.functions.map(({ name }) => name).join(" ");
  const commitRow = (commit: CommitSummary & { score: number; reasons: string[] }): ReactNode => (
    <CommitRow key={commit.sha} commit={commit} focus={focus} tag={<Share score={commit.score} />}>
      <Reasons reasons={commit.reasons} />
    </CommitRow>
  );

  return (
    <aside className="pane suspects" aria-label="Suspects" {...usePane("suspects", selected)}>
      {triage.thin && <p className="note">The evidence is thin, so do not rely on this order.</p>}
      <Notes notes={triage.notes} />
      <Ranking
        title="This revision already holds a fix, so the build that crashed is probably older"
        rows={triage.heldFixes.map((commit) => <CommitRow key={commit.sha} commit={commit} focus={focus} />)}
      />
      <Ranking title={laterFixesHeading(triage.laterFixes)} rows={triage.laterFixes.map(commitRow)} />
      <Ranking
        title={commitsHeading(triage.commits)}
        nothing="No commit stands out."
        rows={triage.commits.map(commitRow)}
      />
      <Ranking
        title="Suspect functions"
        nothing="No frame was found in this revision."
        current={triage.functions.findIndex((suspect) => suspectKey(suspect) === selected)}
        rows={triage.functions.map(({ name, path, line, score, reasons }, rank) => (
          <li key={rank} aria-current={suspectKey({ name, path }) === selected}>
            <div className="row-title">
              <Link href={changed({ at: suspectKey({ name, path }) })} className="mono" replace data-row>
                {name}
              </Link>
              <span className="small quiet">
                <FileLink path={path} line={line} />
              </span>
              <Share score={score} />
            </div>
            <Reasons reasons={reasons} />
          </li>
        ))}
      />
      <Ranking
        title="Earlier commits that quote a like trace"
        rows={triage.similarCrashes.map((commit) => (
          <CommitRow key={commit.sha} commit={commit}>
            <Reasons reasons={[`shares ${commit.shared.join(", ")}`]} />
          </CommitRow>
        ))}
      />
      <Ranking
        title="Maintainers"
        rows={triage.maintainers.map(({ section, people, lists }) => (
          <li key={section}>
            {section}
            <Reasons reasons={[...people, ...lists]} />
          </li>
        ))}
      />
    </aside>
  );
}

interface RankingProps {
  title: string;
  rows: ReactNode[];
  nothing?: string;
  /** The index of the selected row. The list starts expanded if that row would be hidden. */
  current?: number;
}

/** A ranked list. An empty one is hidden, unless `nothing` gives a message to show instead. */
function Ranking({ title, rows, nothing, current = 0 }: RankingProps): ReactNode {
  if (rows.length === 0 && !nothing) return null;
  return (
    <section>
      <h2>{title}</h2>
      {rows.length === 0 && <p className="faint">{nothing}</p>}
      <ol className="rows">{rows.slice(0, FIRST_SHOWN)}</ol>
      {rows.length > FIRST_SHOWN && (
        <Disclosure name={title} summary={`${rows.length - FIRST_SHOWN} more`} startsOpen={current >= FIRST_SHOWN}>
          <ol className="rows">{rows.slice(FIRST_SHOWN)}</ol>
        </Disclosure>
      )}
    </section>
  );
}

function Share({ score }: { score: number }): ReactNode {
  return <meter className="push" value={score} title={`${wholePercent(score)} likely`} />;
}
