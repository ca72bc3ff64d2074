import type { ReactNode } from "react";
import type { CaseSummary } from "../../contract/operations/case.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";

export function CaseState({ summary }: { summary: CaseSummary }): ReactNode {
  const { verdict, concernCount, edited, outcome } = summary;
  if (outcome && outcome !== "patch") return <span className="badge warn">{outcome}</span>;
  return (
    <span>
      {outcome && <span className="badge">finished</span>}{" "}
      <OutcomeBadge outcome={verdict ?? (edited.length > 0 ? "edited" : "open")} concerns={concernCount} />
    </span>
  );
}
