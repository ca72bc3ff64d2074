import type { Crash } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";

const LONGEST_TITLE = 200;

/** A one-line title for a job. `crashes` are the crashes in its report, if it has one. */
export function titleOf(input: Record<string, unknown>, crashes: Crash[]): string {
  return subjectOf(input, crashes).trim().slice(0, LONGEST_TITLE);
}

function subjectOf(input: Record<string, unknown>, crashes: Crash[]): string {
  const { crash: number = 1, patch, question, good, bad, rev, tags, sha } = input;
  if (Array.isArray(sha)) return `Backport of ${sha.join(", ")}${rev ? ` to ${rev}` : ""}`;
  if (typeof patch === "string") {
    return /^Subject: (.*)/m.exec(patch)?.[1] ?? /^\+\+\+ (?:b\/)?(\S+)/m.exec(patch)?.[1] ?? "A patch";
  }
  if (crashes.length === 0) return String(question ?? (good ? `${good}..${bad}` : (tags ?? rev ?? "HEAD")));
  const crash = crashes[Number(number) - 1];
  if (crash) return crash.title;
  throw new CallerError("bad-input", `The report has no crash ${number}.`, `Choose one from 1 to ${crashes.length}.`);
}
