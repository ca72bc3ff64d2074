import type { ReactNode } from "react";
import { counted } from "../../contract/wording.js";

const TONES: Record<string, string> = {
  "crash-gone": "good",
  done: "good",
  unvalidated: "warn",
  running: "accent",
  queued: "",
  cancelled: "",
  open: "",
  edited: "accent",
};

/**
 * Shows a verdict, or the state of a job or a case. A verdict always comes with its number of concerns, if it has any.
 */
export function OutcomeBadge({ outcome, concerns = 0 }: { outcome: string; concerns?: number }): ReactNode {
  const tone = TONES[outcome] ?? "bad";
  return (
    <span className={`badge ${concerns > 0 && tone === "good" ? "warn" : tone}`}>
      {outcome}
      {concerns > 0 && `, with ${counted(concerns, "concern")}`}
    </span>
  );
}
