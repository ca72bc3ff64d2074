import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Frame, StackRole } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";
import { counted } from "../../contract/wording.js";
import { useChangedUrl } from "../navigation.js";
import { usePane } from "../parts/pane.js";
import { framesOf, isSame } from "./selection.js";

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

const printedPlace = ({ file, line }: Partial<Frame>): string | undefined =>
  file && `${file.split("/").at(-1)}${line ? `:${line}` : ""}`;

export function Stacks({ triage, selected }: { triage: Triage; selected: Frame | undefined }): ReactNode {
  const changed = useChangedUrl();
  const frames = framesOf(triage);
  return (
    <nav className="pane stacks" aria-label="Stacks" {...usePane("stacks", selected)}>
      {triage.crash.stacks.map((stack, stackIndex) => (
        <section key={stackIndex}>
          <h2 title={stack.heading}>{ROLE_TITLES[stack.role]}</h2>
          {stack.machinery.length > 0 && (
            <details className="machinery">
              <summary>{counted(stack.machinery.length, "reporting or library frame")}</summary>
              {stack.machinery.map((frame, index) => (
                <div key={index} className="mono">
                  {frame.function}
                </div>
              ))}
            </details>
          )}
          {frames
            .filter(({ place }) => place?.stack === stack)
            .map(({ key, name, home, absence, place }) => {
              const rank = triage.functions.findIndex((suspect) => isSame(home, suspect)) + 1;
              const printed = printedPlace(place?.frame ?? {});
              return (
                <Link
                  key={key}
                  href={changed({ at: key })}
                  aria-current={place?.frame === selected}
                  className="choice"
                  replace
                  data-row
                >
                  <span className={absence ? "mono faint" : "mono"}>{name}</span>
                  {rank >= 1 && rank <= 3 && <span className="badge accent">suspect {rank}</span>}
                  {printed && <span className="faint small push">{printed}</span>}
                </Link>
              );
            })}
        </section>
      ))}
    </nav>
  );
}
