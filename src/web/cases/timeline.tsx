import type { ReactNode } from "react";
import type { CaseStep, StepDetail } from "../../contract/operations/case.js";
import { Disclosure } from "../parts/controls.js";
import { Patch } from "../parts/diff.js";
import { Prose } from "../parts/linked.js";
import { Loaded } from "../parts/states.js";
import { useStepDetail } from "./use-case.js";
import { Verdict } from "./verdict.js";

/**
 * Lists a case's steps, newest first. If the newest is an experiment, it starts expanded to show its console output.
 */
export function Timeline({ id, steps }: { id: string; steps: CaseStep[] }): ReactNode {
  if (steps.length === 0) return <p className="faint">Nothing has been done yet.</p>;
  return (
    <ol className="rows card timeline" aria-label="Steps">
      {steps.toReversed().map(({ number, at, type, text }, index) => (
        <li key={number} data-type={type}>
          <Disclosure
            name={`step ${number}`}
            startsOpen={index === 0 && (type === "experiment" || type === "trial")}
            summary={
              <>
                <time className="faint small" dateTime={at} title={new Date(at).toLocaleString()}>
                  {new Date(at).toLocaleTimeString()}
                </time>
                <Prose text={text} />
              </>
            }
          >
            {() => <Detail id={id} step={number} />}
          </Disclosure>
        </li>
      ))}
    </ol>
  );
}

function Detail({ id, step }: { id: string; step: number }): ReactNode {
  return <Loaded query={useStepDetail(id, step)}>{(detail) => <DetailParts {...detail} />}</Loaded>;
}

function DetailParts(detail: StepDetail): ReactNode {
  const { diff, source, approach, probes = [], validation, explanation, console: printed, startsAt = 0 } = detail;
  if (!Object.values(detail).some(Boolean)) return <p className="faint">There is nothing more to this step.</p>;
  return (
    <>
      {[approach?.summary, explanation].map(
        (text, index) =>
          text && (
            <p key={index}>
              <Prose text={text} />
            </p>
          ),
      )}
      {validation && <Verdict validation={validation} />}
      {diff && <Patch diff={diff} />}
      {source && <Printed title="The test" text={source} />}
      {probes.map(({ probe, summary, records }, index) => (
        <Printed
          key={index}
          title={`${probe}: ${summary}`}
          text={records.map(({ hits, text }) => `#${hits.join(", #")} ${text}`).join("\n")}
        />
      ))}
      {printed && startsAt > 0 && (
        <details>
          <summary className="small">The boot</summary>
          <pre className="console">{printed.slice(0, startsAt)}</pre>
        </details>
      )}
      {printed && <Printed title="Console" text={printed.slice(startsAt)} />}
    </>
  );
}

/** Shows output without links, since its line numbers may refer to the edited files and not to the revision. */
function Printed({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <figure>
      <figcaption className="faint small">{title}</figcaption>
      {text.trim() && <pre className="console">{text}</pre>}
    </figure>
  );
}
