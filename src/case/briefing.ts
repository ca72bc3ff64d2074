import { describeConditions } from "../contract/experiments.js";
import { PLAIN } from "../contract/operation.js";
import { triage as triageOperation } from "../contract/operations/crash.js";
import { renderDecoded } from "../contract/operations/crash-text.js";
import { INPUT_VARIABLE, takesTests } from "../contract/validation.js";
import { optionsSetTo } from "../lab/kernel/config.js";
import { prefixesOf } from "../patch/subject.js";
import type { Case } from "./case.js";
import { abridge, guidanceFor, quoted } from "./prompts.js";
import { canReproduce, textOfReproducer } from "./target.js";
import { viewDefinitions } from "./tools/source-view.js";
import type { ToolAnswer } from "./tools/tool.js";

const SUSPECTS_OPENED = 3;
/** A suspect function with a lower score than this is named, but its source is not shown. */
const WORTH_OPENING = 0.08;
/** A function of this many lines or more is not shown. The reader can ask for it, whole or in part. */
const LONGEST_OPENED = 150;
/** A longer list of config options is left out, since a whole config has thousands. */
const MOST_OPTIONS_LISTED = 100;

/** The optional parts of a briefing. Each can be left out, to measure what it is worth. */
export interface Leads {
  triage: boolean;
  guidance: boolean;
  history: boolean;
}

export function crashOf({ triage }: Case, characters = 14_000): string {
  const decoded = quoted("decoded", renderDecoded(triage.crash, PLAIN).join("\n"));
  return [quoted("crash", abridge(triage.crash.text, characters, 0.8)), decoded].filter(Boolean).join("\n\n");
}

export function reproducerOf({ saved }: Case): string {
  const { target } = saved.record;
  if (!target) return "";
  const command = target.kind === "program" && takesTests(target) ? quoted("command", target.run ?? "") : "";
  const forced = describeConditions(target).join(" and ");
  // A generated reproducer ends with the part that matters, so abridging keeps mostly the end.
  const text = quoted("reproducer", abridge(textOfReproducer(target) ?? "", 10_000, 0.2));
  return [command, text, forced && `It runs with ${forced}.`].filter(Boolean).join("\n\n");
}

/** Describes, for a test's author, the environment in which a test runs. */
export function describeTests({ saved: { record } }: Case): string {
  const { target } = record;
  if (!target || !takesTests(target)) return "";
  if (target.kind === "program") return ` A test is the file that the command reads as $${INPUT_VARIABLE}.`;
  const options = optionsSetTo("y", target.config);
  const config =
    options.length > 0 && options.length <= MOST_OPTIONS_LISTED ? ` Its config adds: ${options.join(" ")}.` : "";
  return ` A test runs as root in a guest that has busybox and no network; C is linked statically with glibc and pthreads.${config}`;
}

function describeTarget(current: Case): string {
  const tests = describeTests(current);
  if (canReproduce(current)) return `Edits can be compiled, run with the reproducer, and validated.${tests}`;
  if (current.saved.record.target)
    return `There is no reproducer: without one, validation only builds the edits.${tests}`;
  return "There is no target: nothing can be built or run, so check your edits by reading.";
}

function describeLines({ linesFit, triage }: Case): string {
  if (!triage.crash.stacks.some(({ frames }) => frames.some(({ line }) => line))) return "";
  if (!linesFit) return "The report's line numbers do not all fit this revision. Do not trust them; none is marked.";
  const doubt = triage.tree.match === "same" ? "" : " Nothing shows that the report is from this very revision.";
  return `In source, \`>\` marks a line that the report names.${doubt}`;
}

function triageText({ triage }: Case, history: boolean): string {
  const hidden = history ? {} : { commits: [], laterFixes: [], heldFixes: [], similarCrashes: [] };
  const text = triageOperation.render({ ...triage, maintainers: [], crashes: [], ...hidden }, PLAIN);
  return ["A ranking made without reading the code. Its first choice is often wrong.\n", text, ...triage.notes].join(
    "\n",
  );
}

/** The source of the top suspects. Triage knows each one's file, so no other function of the same name is shown. */
async function firstSuspects(current: Case): Promise<ToolAnswer> {
  const { functions, crash } = current.triage;
  const likeliest = functions.slice(0, SUSPECTS_OPENED).filter(({ score }) => score >= WORTH_OPENING);
  const crashed = functions.filter(({ name }) => name === crash.function).slice(0, 1);
  const definitions = [];
  for (const { name, path } of new Set([...crashed, ...likeliest])) {
    const [found] = (await current.query("def", { name: name.slice(0, 500), file: path, limit: 1 })).results;
    if (found?.path === path && found.endLine - found.startLine < LONGEST_OPENED) definitions.push(found);
  }
  return definitions.length > 0 ? viewDefinitions(definitions, (path) => current.crashToMark(path)) : { text: "" };
}

/** The usual commit subject prefixes of the files that a patch is likeliest to touch. */
export async function subjectPrefixes(current: Case, paths: string[]): Promise<string> {
  const lines: string[] = [];
  for (const path of paths.slice(0, 3)) {
    const prefixes = (await prefixesOf(current, path)).slice(0, 2);
    if (prefixes.length > 0) lines.push(`${path}: ${prefixes.map((prefix) => JSON.stringify(prefix)).join(" or ")}`);
  }
  return quoted("subject-prefixes", lines.join("\n"));
}

/**
 * The briefing on where to start: the target, triage's ranking, advice for this kind of crash, and suspects' source.
 */
export async function leadsOf(
  current: Case,
  { triage, guidance, history }: Leads = { triage: true, guidance: true, history: true },
): Promise<ToolAnswer> {
  const { kind } = current.triage.crash;
  const source = triage ? await firstSuspects(current) : { text: "" };
  const parts = [
    `${describeTarget(current)} ${describeLines(current)}`.trim(),
    triage && quoted("triage", triageText(current, history)),
    guidance && `For this kind of crash (${kind}):\n${guidanceFor(kind)}`,
    quoted("source", source.text),
    triage && history && (await subjectPrefixes(current, current.nearFiles)),
  ];
  return { ...source, text: parts.filter(Boolean).join("\n\n") };
}
