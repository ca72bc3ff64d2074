import type { ReactNode } from "react";
import { type Job, jobOperations } from "../../contract/jobs.js";
import { type AnyOperation, PLAIN } from "../../contract/operation.js";
import { type FixAnswer, ORIGIN_WORDS } from "../../contract/operations/research.js";
import { download } from "../browser/files.js";
import { Caution, Concerns, Reached, Verdict } from "../cases/verdict.js";
import { Notes } from "../parts/answers.js";
import { Patch } from "../parts/diff.js";
import { Linked, Prose } from "../parts/linked.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";
import { Findings } from "./findings.js";

export function JobResult({ job }: { job: Job }): ReactNode {
  if (!job.result) return null;
  if (job.kind === "validate" || job.kind === "case-validate")
    return (
      <section aria-label="Result">
        <Verdict validation={job.result} />
      </section>
    );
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

function Fix({ answer }: { answer: FixAnswer }): ReactNode {
  const { verdict, summary, concerns, patch, origin, candidates, findings, checkpatch, reach, run } = answer;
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
        <p>
          <Prose text={summary} />
        </p>
        <Concerns concerns={concerns} />
        {reach && (
          <dl>
            <Reached reach={reach} />
          </dl>
        )}
        {verdict === "crash-gone" && <Caution />}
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
        <Findings markdown={findings} />
      </details>
    </>
  );
}
