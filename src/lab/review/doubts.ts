import { constants } from "node:os";
import type { Baseline, BaselineRequest, Concern } from "../../contract/validation.js";
import type { FileDiff } from "../../parse/diff/parse-diff.js";
import { percent } from "../confidence.js";
import type { Hit, PastRun, ReproducerRun } from "../harness.js";
import type { Shortfall } from "../reach/watch.js";
import { codeOf, surplus } from "./changed-code.js";

const ENDLESS_LOOP =
  /\bfor\s*\([^;()]*;\s*;|\bwhile\s*\(\s*(1|true)\s*\)|\bsleep\s*\(\s*\d{4,}|\bwhile\s+(true|:)\s*[;\n]/;
const MOST_ERRNO = 4095;

/** Reasons why these clean runs may prove less than they seem to. */
export function doubts(
  { target, crash }: BaselineRequest,
  baseline: Baseline,
  runs: ReproducerRun[],
  confidence: number,
): Concern[] {
  const concerns: Concern[] = [];
  const timedOut = runs.some((run) => run.status === null && !run.waitedForItself);
  if (target.kind === "kernel" && timedOut && !ENDLESS_LOOP.test(target.reproducer ?? "")) {
    const message = "The reproducer was still running when the time was up, and its source shows no endless loop.";
    concerns.push({ kind: "reproducer-timeout", message });
  }
  if (runs.some(({ hits }) => hits?.some(({ killed }) => killed))) {
    const message = "The process that runs the crash's code was killed before it ended, so it may hang.";
    concerns.push({ kind: "reproducer-timeout", message });
  }
  for (const condition of runs[0]?.unmet?.filter((each) => runs.every(({ unmet }) => unmet?.includes(each))) ?? []) {
    concerns.push({ kind: "path-not-reached", message: `The patched build never came to ${condition}.` });
  }
  if (confidence < target.confidence) {
    const message = `These runs give ${percent(confidence)} confidence, short of ${percent(target.confidence)}.`;
    concerns.push({ kind: "low-confidence", message });
  }
  if (crash && (crash.function === null || baseline.crash?.function === null)) {
    const message = "The unpatched build's crash is of the reported kind, but there is no stack to compare.";
    concerns.push({ kind: "unconfirmed-crash", message });
  }
  return concerns;
}

/** The first non-zero exit status, also of a process that ran the crash's code, which a pipe or a script can hide. */
export const failingStatus = (runs: ReproducerRun[]): number | undefined =>
  runs.flatMap(({ status, hits = [] }) => [status, ...hits.map((hit) => hit.status)]).find(Boolean) ?? undefined;

/** What the runs no longer do, as the object of "no longer"; undefined if they do it all. */
export function describeLoss({ functions, lines }: Shortfall, unread: string[]): string | undefined {
  if (functions.length > 0) return `reaches ${functions.join(", ")}`;
  if (unread.length > 0) return `uses ${unread.slice(0, 5).join(", ")}`;
  const places = lines.slice(0, 5).map((place) => `${place.file}:${place.line} in ${place.function}`);
  return lines.length > 0 ? `runs ${places.join(", ")}` : undefined;
}

export const isError = ({ result }: Hit): boolean => result < 0 && result >= -MOST_ERRNO;

const ERRNO = new Map(Object.entries(constants.errno).map(([name, number]) => [name, -number]));

export function describeResult({ result }: Hit): string {
  // -1 is left as a number, since in a program it seldom means EPERM.
  const name = [...ERRNO].find(([, number]) => number === result && number < -1)?.[0];
  return name ? `-${name}` : String(result);
}

/** The errors, such as -EINVAL, that the patch's new lines return. */
export function errorsAddedBy(files: FileDiff[]): number[] {
  const added = surplus(codeOf(files).flat(), "added", (text) => /-E[A-Z]+\b/.test(text));
  // -ENOMEM is left out, since it is the right answer to an injected allocation failure.
  return added.flatMap(({ text }) => ERRNO.get(/-(E(?!NOMEM)[A-Z]+)\b/.exec(text)?.[1] ?? "") ?? []);
}

/** A concern if the patched build rejects the reproducer with an error, or silently skips the crash's code. */
export function doubtsOfWork(loss: string | undefined, status: number | undefined, error: Hit | undefined): Concern[] {
  if (!status && !error)
    return loss
      ? [{ kind: "path-not-reached", message: `The reproducer reports success, but no longer ${loss}.` }]
      : [];
  const refusal = error ? `${error.key} returns ${describeResult(error)}` : `it exits with status ${status}`;
  const certainty = loss || error ? "is now" : "may now be";
  const message = `The reproducer ${certainty} refused with an error (${refusal})${loss ? `, and no longer ${loss}` : ""}.`;
  return [{ kind: "reproducer-fails", message }];
}

/** The files that every crashing run read or ran, and no patched run does. */
export function unreadInputs(crashing: PastRun[], patched: ReproducerRun[]): string[] {
  const usedBy = ({ inputs = {}, binaries = [] }: PastRun): string[] => [
    ...binaries,
    ...Object.keys(inputs).filter((path) => inputs[path]?.read),
  ];
  const [first = [], ...others] = crashing.map(usedBy);
  const stillUsed = new Set(patched.flatMap(usedBy));
  return first.filter((path) => others.every((used) => used.includes(path)) && !stillUsed.has(path));
}

export function changedInputs(crashing: PastRun[], patched: ReproducerRun[]): Concern[] {
  const after = Object.assign({}, ...patched.map(({ inputs }) => inputs)) as NonNullable<ReproducerRun["inputs"]>;
  return Object.entries(crashing[0]?.inputs ?? {})
    .filter(([path, { hash }]) => after[path] && after[path].hash !== hash)
    .slice(0, 5)
    .map(([path]) => ({
      kind: "masking",
      path,
      message: "The reproducer reads this file, and the patch changes it: the crash may be gone only with its input.",
    }));
}
