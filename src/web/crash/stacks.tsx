import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Frame, StackRole } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";
import { useChangedUrl } from "../navigation.js";
import { frameKey } from "./selection.js";

const ROLE_TITLES: Record<StackRole, string> = {
  access: "Crashed",
  allocated: "Allocated",
  freed: "Freed",
  "related-work": "Related work",
  origin: "Origin of the value",
  "other-lock": "The other lock",
  racer: "Racing with",
  other: "Other stack",
};

export function Stacks({ triage, selected }: { triage: Triage; selected: Frame | undefined }): ReactNode {
  const changed = useChangedUrl();
  const missing = new Set(triage.missingFrames.map((frame) => frame.function));
  return (
    <nav className="pane stacks" aria-label="Stacks">
      {triage.crash.stacks.map(({ role, heading, frames, machinery }, stackIndex) => (
        <section key={stackIndex}>
          <h2 title={heading}>{ROLE_TITLES[role]}</h2>
          {machinery.length > 0 && (
            <details className="machinery">
              <summary>{machinery.length} reporting or library frames</summary>
              {machinery.map((frame, index) => (
                <div key={index} className="mono">
                  {frame.function}
                </div>
              ))}
            </details>
          )}
          {frames.map((frame, index) => {
            const key = frameKey(stackIndex, index);
            const rank = triage.functions.findIndex(({ name }) => name === frame.function) + 1;
            const place = frame.file && `${frame.file.split("/").at(-1)}${frame.line ? `:${frame.line}` : ""}`;
            return (
              <Link
                key={key}
                href={changed({ at: key })}
                aria-current={frame === selected}
                className="choice"
                replace
                data-row
              >
                <span className={missing.has(frame.function) ? "mono faint" : "mono"}>{frame.function}</span>
                {rank >= 1 && rank <= 3 && <span className="badge accent">suspect {rank}</span>}
                {place && <span className="faint small">{place}</span>}
              </Link>
            );
          })}
        </section>
      ))}
    </nav>
  );
}
