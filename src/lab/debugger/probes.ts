import type { Crash, Frame } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import { PROBE, type ProbeResult } from "../../contract/experiments.js";
import { counted } from "../../contract/wording.js";
import { createInspector, type Inspector } from "../../debug/inspector.js";
import type { Stop } from "../../debug/remote.js";
import { firstOwnFrame } from "../../parse/report/machinery.js";
import { type Breakpoint, CRASH_KEY, type ReproducerRun } from "../harness.js";
import { ownFrames } from "../same-crash.js";
import type { Session } from "../session.js";
import { lineOf, locate } from "./locate.js";

/** A probe is dropped after this many hits, since each one costs milliseconds. */
const MOST_HITS = 200;
/** Only the first and last records are shown, since the fault is usually among them. */
const RECORDS = { first: 4, last: 3 };
const [STACK_DEPTH, CRASH_STACK_DEPTH, LONGEST_VALUE, MOST_VALUES, HITS_LISTED] = [6, 48, 600, 24, 6];

interface Probe {
  text: string;
  place: string;
  expressions: string[];
  condition: string | undefined;
  hits: number;
  records: { order: number; values: string[]; stack: Frame[] }[];
}

export interface Probing {
  breakpoints: Breakpoint[];
  onStop(stop: Stop): Promise<void>;
  results(run: ReproducerRun): ProbeResult[];
}

function probeOf(text: string): Probe {
  const { place = "", expressions = "", condition } = PROBE.exec(text)?.groups ?? {};
  const listed = expressions.split(";").map((expression) => expression.trim());
  return { text, place, expressions: listed.filter(Boolean), condition, hits: 0, records: [] };
}

const isAtCrash = ({ place }: Probe): boolean => /^crash(:|$)/.test(place);
const shorten = (text: string): string => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text);
const nameFrame = (frame: Frame): string => `${frame.function}${frame.file ? ` ${frame.file}:${frame.line}` : ""}`;

/** Formats a stack on one line, leaving out unnamed frames, syscall wrappers and the entry code at its bottom. */
function describeStack(stack: Frame[]): string {
  const own = ownFrames(stack).filter(
    (frame, index) => index === 0 || !/^__(?:se|x64|arm64)_sys_|^\?\?/.test(frame.function),
  );
  return own.slice(0, STACK_DEPTH).map(nameFrame).join(" < ");
}

/** The index of the frame that a `crash` probe inspects; -1 if the stack lacks it. */
function frameAtCrash({ place }: Probe, stack: Frame[], reported: Crash | undefined): number {
  const [, named] = place.split(":");
  const index = stack.findIndex((frame) => frame.function === (named ?? reported?.function));
  return named || index >= 0 ? index : firstOwnFrame(stack, false);
}

/** The index of the frame at the probe's line or function. It is not always 0, as inlined code may start there. */
function frameAtPlace({ place }: Probe, stack: Frame[]): number {
  const wanted = lineOf(place);
  const isThere = (frame: Frame): boolean =>
    wanted
      ? `/${frame.file}`.endsWith(`/${wanted.path}`) && (frame.line ?? 0) >= wanted.line
      : frame.function === place;
  const exact = stack.findIndex((frame) => isThere(frame) && (!wanted || frame.line === wanted.line));
  return Math.max(0, exact >= 0 ? exact : stack.findIndex(isThere));
}

async function valuesOf(inspector: Inspector, { expressions }: Probe): Promise<string[]> {
  const values = expressions.length > 0 ? [] : await inspector.variables();
  for (const expression of expressions) values.push(`${expression} = ${await inspector.evaluate(expression)}`);
  return values;
}

/** What the probe sees at this stop; undefined if its condition does not hold. */
async function look(
  inspector: Inspector,
  probe: Probe,
  reported: Crash | undefined,
): Promise<{ values: string[]; stack: Frame[] } | undefined> {
  const stack = await inspector.stack(isAtCrash(probe) ? CRASH_STACK_DEPTH : 2 * STACK_DEPTH);
  const frame = isAtCrash(probe) ? frameAtCrash(probe, stack, reported) : frameAtPlace(probe, stack);
  if (frame < 0) return undefined;
  await inspector.selectFrame(frame);
  const truth = probe.condition ? await inspector.evaluate(`(int) !!(${probe.condition})`) : "1";
  if (truth === "0") return undefined;
  // A condition that cannot be evaluated counts as true, so that its error is shown.
  const error = truth === "1" ? [] : [`if ${probe.condition}: ${truth}`];
  const values = [...error, ...(await valuesOf(inspector, probe))];
  return { values: values.slice(0, MOST_VALUES).map(shorten), stack: stack.slice(frame) };
}

function summarise(probe: Probe, { crashes: [crash] }: ReproducerRun): ProbeResult {
  // A kernel also prints stacks before and after a crash, so prefer the one that contains the crashing function.
  const ofCrash =
    probe.records.find(({ stack }) => stack.some((frame) => frame.function === crash?.function)) ?? probe.records[0];
  const seen = isAtCrash(probe) ? (crash && ofCrash ? [ofCrash] : []) : probe.records;
  const byText = new Map<string, number[]>();
  for (const { values, stack, order } of seen) {
    const text = [...values, `in ${describeStack(stack)}`].join("\n");
    byText.set(text, [...(byText.get(text) ?? []), order]);
  }
  const all = [...byText].map(([text, hits]) => ({
    text: hits.length > HITS_LISTED ? `${text}\n(${hits.length} times in all)` : text,
    hits: hits.slice(0, HITS_LISTED),
  }));
  const records = all.filter((_, index) => index < RECORDS.first || index >= all.length - RECORDS.last);

  const sentences = isAtCrash(probe)
    ? [seen.length > 0 ? "At the crash." : crash ? "The crash's stack has no such frame." : "There was no crash."]
    : [
        `Reached ${counted(probe.hits, "time")}${probe.hits >= MOST_HITS ? ", after which it was not watched" : ""}.`,
        probe.condition && `The condition held ${counted(seen.length, "time")}.`,
        all.length > records.length && `Left out, from the middle: ${counted(all.length - records.length, "record")}.`,
      ];
  return { probe: probe.text, summary: sentences.filter(Boolean).join(" "), records };
}

/** Sets probes in the current build, for one run. */
export async function withProbes<Result>(
  session: Session,
  texts: string[],
  work: (probing: Probing) => Promise<Result>,
): Promise<Result> {
  const probes = texts.map(probeOf);
  const placed = probes.filter((probe) => !isAtCrash(probe));
  const locations = await locate(
    session,
    placed.map(({ place }) => place),
  );
  const breakpoints = placed.flatMap(({ text, place }, index): Breakpoint[] => {
    const found = locations[index] ?? [];
    if (found.length > 0) return found.map((location) => ({ ...location, key: text, kind: "probe", most: MOST_HITS }));
    const remedy = "Name a function or a line that the target builds, with debug information (-g).";
    throw new CallerError("not-found", `This build has no code at ${place}.`, remedy);
  });

  return session.withGdb((gdb) => {
    const inspector = createInspector(gdb, session.top);
    let order = 0;
    async function onStop(stop: Stop): Promise<void> {
      const here = probes.filter((probe) => (stop.key === CRASH_KEY ? isAtCrash(probe) : probe.text === stop.key));
      if (here.length > 0) await inspector.enter(stop);
      for (const probe of here) {
        probe.hits++;
        const seen = await look(inspector, probe, session.request.crash);
        if (seen) probe.records.push({ order: ++order, ...seen });
      }
    }
    return work({ breakpoints, onStop, results: (run) => probes.map((probe) => summarise(probe, run)) });
  });
}
