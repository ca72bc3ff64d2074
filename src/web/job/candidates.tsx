import type { ReactNode } from "react";
import { ORIGIN_WORDS } from "../../contract/operations/research.js";
import type { RunEvent } from "../../contract/run-events.js";
import { Patch } from "../parts/diff.js";
import { Concerns } from "./job-result.js";
import { OutcomeBadge } from "./outcome-badge.js";

/** Every patch tried so far, newest first. */
export function Candidates({ events, ended }: { events: RunEvent[]; ended: boolean }): ReactNode {
  const candidates = events.filter((event) => event.type === "candidate").reverse();
  if (candidates.length === 0) return null;
  return (
    <section aria-label="Candidates">
      <h2>Candidates tried</h2>
      {candidates.map(({ candidate, origin, subject, diff }, index) => {
        const own = events.filter((event) => "candidate" in event && event.candidate === candidate);
        const judged = own.findLast((event) => event.type === "verdict");
        const review = own.findLast((event) => event.type === "review");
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
                <strong>Review: {review.judgement}.</strong> {review.reasoning}
              </p>
            )}
            <Patch diff={diff} />
          </details>
        );
      })}
    </section>
  );
}
