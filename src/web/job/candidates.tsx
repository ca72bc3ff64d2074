import type { ReactNode } from "react";
import { ORIGIN_WORDS } from "../../contract/operations/research.js";
import type { RunEvent } from "../../contract/run-events.js";
import { passes } from "../../contract/validation.js";
import { client } from "../api.js";
import { download } from "../browser/files.js";
import { Concerns } from "../cases/verdict.js";
import { ActionButton } from "../parts/controls.js";
import { Patch } from "../parts/diff.js";
import { Prose } from "../parts/linked.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";

type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }> | undefined;

function fateOf(events: RunEvent[], candidate: number): { judged: EventOf<"verdict">; review: EventOf<"review"> } {
  const own = events.filter((event) => "candidate" in event && event.candidate === candidate);
  return {
    judged: own.findLast((event) => event.type === "verdict"),
    review: own.findLast((event) => event.type === "review"),
  };
}

/** Shows the last candidate patch that passed validation before the job of case `id` failed or was cancelled. */
export function Salvaged({ id, events }: { id: string; events: RunEvent[] }): ReactNode {
  const best = events
    .filter((event) => event.type === "candidate")
    .map((event) => ({ ...event, ...fateOf(events, event.candidate) }))
    .findLast(({ judged }) => judged && passes(judged));
  if (!best?.judged) return null;
  const { candidate, trajectory, diff, judged, review } = best;

  // An event's diff has lost any bytes that are not UTF-8, so prefer the case's patch if it still has the same edits.
  async function save(): Promise<void> {
    const held = await client.cases("case-diff", { case: trajectory ? `${id}.${trajectory}` : id });
    download(`faultline-${id}.diff`, held.diff === diff ? held.patch : diff);
  }

  return (
    <section aria-label="Result">
      <div className="card verdict">
        <div className="controls">
          <OutcomeBadge outcome={judged.verdict} concerns={judged.concerns.length} />
          <span>
            Candidate {candidate} got this far before the job stopped.{" "}
            {review ? `Its review says ${review.judgement}.` : "It was not reviewed."}
          </span>
          <ActionButton work={save} className="push">
            Download the diff
          </ActionButton>
        </div>
        <p>
          <Prose text={judged.summary} />
        </p>
        <Concerns concerns={judged.concerns} />
      </div>
      <Patch diff={diff} />
    </section>
  );
}

/** Every patch tried so far, newest first. */
export function Candidates({ events, ended }: { events: RunEvent[]; ended: boolean }): ReactNode {
  const candidates = events.filter((event) => event.type === "candidate").reverse();
  if (candidates.length === 0) return null;
  return (
    <section aria-label="Candidates">
      <h2>Candidates tried</h2>
      {candidates.map(({ candidate, origin, subject, diff }, index) => {
        const { judged, review } = fateOf(events, candidate);
        return (
          <details key={candidate} className="candidate" open={!ended && index === 0}>
            <summary>
              {candidate}. {subject}{" "}
              {judged && <OutcomeBadge outcome={judged.verdict} concerns={judged.concerns.length} />}
            </summary>
            <p className="faint">This is {ORIGIN_WORDS[origin]}.</p>
            {judged && <Concerns concerns={judged.concerns} />}
            {review && (
              <p>
                <strong>Review: {review.judgement}.</strong> <Prose text={review.reasoning} />
              </p>
            )}
            <Patch diff={diff} />
          </details>
        );
      })}
    </section>
  );
}
