import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { Triage } from "../../contract/operations/crash.js";
import { amount, counted } from "../../contract/wording.js";
import { useChangedUrl, useParameters } from "../navigation.js";
import { firstOfEachTitle } from "./excerpt.js";

/** A menu of a log's crashes: each bug once, then the repeats. It also says how many were cut to shorten the link. */
export function CrashChooser({ crashes, number }: { crashes: Triage["crashes"]; number: number }): ReactNode {
  const { repeats, others, rev, commit } = useParameters();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  if (crashes.length < 2 && !repeats && !others) return null;

  const bugs = firstOfEachTitle(crashes);
  const later = crashes.filter((crash) => !bugs.includes(crash));
  const leftOut = [
    repeats && counted(Number(repeats), "repeat"),
    others && `${amount(Number(others))} more under other titles, which Group lists`,
  ].filter(Boolean);
  // Each crash may come from another release, so unpin the commit and let triage choose, unless the user chose a
  // revision.
  const choose = (crash: string): void => navigate(changed({ crash, at: undefined, commit: rev && commit }));

  return (
    <div className="controls crash-chooser">
      <strong>This log holds {counted(bugs.length, "bug")}</strong>
      <select aria-label="Crash" value={number} onChange={({ target }) => choose(target.value)}>
        {bugs.map((bug) => {
          const count = crashes.filter(({ title }) => title === bug.title).length;
          return (
            <option key={bug.number} value={bug.number}>
              {bug.title}
              {count > 1 && ` (${count} times)`}
            </option>
          );
        })}
        {later.length > 0 && (
          <optgroup label="Repeats">
            {later.map((crash) => (
              <option key={crash.number} value={crash.number}>
                {crash.number}. {crash.title}
              </option>
            ))}
          </optgroup>
        )}
      </select>
      {leftOut.length > 0 && (
        <span className="faint">It is long, so this link leaves out {leftOut.join(" and ")}.</span>
      )}
    </div>
  );
}
