import type { ReactNode } from "react";
import { type Job, jobOperations } from "../../contract/jobs.js";
import { type AnyOperation, PLAIN } from "../../contract/operation.js";
import { type FixAnswer, ORIGIN_WORDS } from "../../contract/operations/research.js";
import { renderConcerns } from "../../contract/operations/validation.js";
import type { Concern } from "../../contract/validation.js";
import { Notes } from "../parts/answers.js";
import { Patch } from "../parts/diff.js";
import { Linked } from "../parts/linked.js";
import { OutcomeBadge } from "./outcome-badge.js";

export function JobResult({ job }: { job: Job }): ReactNode {
  if (!job.result) return null;
  const operation: AnyOperation = jobOperations[job.kind];
  return (
    <section aria-label="Result">
      {job.kind === "fix" ? (
        <Fix answer={job.result} />
      ) : (
        <pre className="card message">
          <Linked text={operation.render(job.result, PLAIN)} />
        </pre>
      )}
      <Notes notes={job.result.notes} />
    </section>
  );
}

export function Concerns({ concerns }: { concerns: Concern[] }): ReactNode {
  return <Notes notes={renderConcerns(concerns, PLAIN).map((line) => line.trim())} />;
}

function Fix({ answer }: { answer: FixAnswer }): ReactNode {
  const { verdict, summary, concerns, patch, origin, candidates, findings, checkpatch, run } = answer;
  const body = patch?.slice(patch.indexOf("\n\n"), patch.search(/^(---$|diff --git )/m)).trim();
  return (
    <>
      <div className="card verdict">
        <div className="controls">
          <OutcomeBadge outcome={verdict} concerns={concerns.length} />
          {patch && origin && <span>The patch is {ORIGIN_WORDS[origin]}.</span>}
          {patch && (
            <button type="button" className="primary push" onClick={() => download(`faultline-${run}.patch`, patch)}>
              Download the patch
            </button>
          )}
        </div>
        <p>{summary}</p>
        <Concerns concerns={concerns} />
        {verdict === "crash-gone" && (
          <p className="faint">A patch that stops a crash may still be wrong. Review it before you send it.</p>
        )}
      </div>
      {patch && <Patch diff={candidates[0]?.diff ?? ""} />}
      {body && (
        <section className="card">
          <header className="card-heading">
            <strong>{candidates[0]?.subject}</strong>
          </header>
          <pre className="message">
            <Linked text={body} />
          </pre>
        </section>
      )}
      {checkpatch && <Notes notes={[`checkpatch.pl: ${checkpatch}`]} />}
      <details>
        <summary>The findings</summary>
        <pre className="card message">
          <Linked text={findings} />
        </pre>
      </details>
    </>
  );
}

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/x-patch" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
