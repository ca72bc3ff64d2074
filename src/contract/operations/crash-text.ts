import type { Crash, Frame, Stack, StackRole } from "../crash.js";
import type { Style } from "../operation.js";
import { wholePercent } from "../wording.js";
import type { Triage } from "./crash.js";
import { renderCommit } from "./history.js";

const STACK_HEADINGS: Record<StackRole, string> = {
  access: "Crashed in",
  allocated: "Allocated in",
  freed: "Freed in",
  "related-work": "Related work queued in",
  origin: "Value made in",
  "other-lock": "Other lock taken in",
  racer: "Raced with",
  other: "Also running",
};

/** How many entries of a ranking get their own lines, and how many more share one, so that it fits one screen. */
const EXPLAINED = 3;
const MENTIONED = 8;
const WIDTH = 100;

function renderFrame(frame: Frame, style: Style): string {
  const file = frame.path ?? frame.file;
  const place = file && style.location(frame.line ? `${file}:${frame.line}` : file);
  const marks = [frame.module && `[${frame.module}]`, frame.inlined && "inlined"].filter(Boolean).join(" ");
  return `    ${[frame.function, place, marks && style.faint(marks)].filter(Boolean).join(" ")}`;
}

function renderStack({ role, frames }: Stack, style: Style): string[] {
  return [`  ${STACK_HEADINGS[role]}`, ...frames.map((frame) => renderFrame(frame, style))];
}

function renderMachine({ release, architecture, task, taint }: Crash): string {
  return [release, architecture, task && `task ${task}`, taint && `tainted ${taint}`].filter(Boolean).join(", ");
}

/** The faulting instruction and struct member, where decoding found them. */
export function renderFault({ instruction, member }: Crash): string[] {
  const origin = member?.pointer ? `; the pointer came from ${member.pointer}` : "";
  return [
    ...(instruction ? [`Instruction: ${instruction}`] : []),
    ...(member ? [`Offset 0x${member.offset.toString(16)} of ${member.type}: ${member.member}${origin}`] : []),
  ];
}

/** The fault, and the top frames of each stack in which decoding found a source line. */
export function renderDecoded(crash: Crash, style: Style): string[] {
  const decoded = crash.stacks.filter(({ frames }) => frames.some(({ offset, line }) => offset !== undefined && line));
  const tops = decoded.map((stack) => ({ ...stack, frames: stack.frames.slice(0, MENTIONED) }));
  return [...renderFault(crash), ...tops.flatMap((stack) => renderStack(stack, style))];
}

export function renderCrashes(crashes: Crash[], style: Style): string {
  const blocks = crashes.map((crash, index) => {
    const facts = [crash.kind, `lines ${crash.firstLine}-${crash.lastLine}`, renderMachine(crash)].filter(Boolean);
    return [
      style.strong(crashes.length > 1 ? `${index + 1}. ${crash.title}` : crash.title),
      `  ${style.faint(facts.join(", "))}`,
      ...renderFault(crash).map((line) => `  ${line}`),
      ...crash.stacks.flatMap((stack) => renderStack(stack, style)),
    ].join("\n");
  });
  return blocks.join("\n\n");
}

/** As many of the items as fit a line, and at least one. */
function fitted(items: string[], separator: string, width: number): string[] {
  return items.filter((_, at) => at === 0 || items.slice(0, at + 1).join(separator).length <= width);
}

function inOneLine(label: string, items: string[], style: Style): string[] {
  const shown = fitted(items, ", ", WIDTH - label.length - 14);
  const more = shown.length < items.length ? style.faint(` and ${items.length - shown.length} more`) : "";
  return items.length > 0 ? [`${style.strong(label)} ${shown.join(", ")}${more}`] : [];
}

interface Listing<Row> {
  heading: string;
  explained?: number;
  label(row: Row): string;
  brief(row: Row): string;
}

function renderRanking<Row extends { score: number; reasons: string[] }>(
  rows: Row[],
  { heading, explained = EXPLAINED, label, brief }: Listing<Row>,
  style: Style,
): string[] {
  // A list longer than the default was asked for, and is shown whole.
  const likely = rows.filter(({ score }) => score >= 0.005).length;
  const count = rows.length > explained + MENTIONED ? rows.length : Math.min(explained, likely || 1);
  const lines = rows
    .slice(0, count)
    .flatMap((row) => [
      wholePercent(row.score).padStart(5).concat(" ", label(row)),
      ...(row.reasons.length > 0 ? [`      ${style.faint(fitted(row.reasons, "; ", WIDTH - 6).join("; "))}`] : []),
    ]);
  const rest = inOneLine("      then", rows.slice(count).map(brief), { ...style, strong: style.faint });
  return rows.length > 0 ? ["", style.strong(heading), ...lines, ...rest] : [];
}

/** The heading of the suspect commits. `strong` is absent from answers saved by older releases, hence `=== false`. */
export const commitsHeading = ([first]: Triage["commits"]): string =>
  first?.strong === false ? "No strong suspect among the commits. The likeliest" : "Suspect commits";

export const laterFixesHeading = ([first]: Triage["laterFixes"]): string =>
  first && first.score < 0.5 ? "No later commit is a likely fix. The nearest" : "Already fixed? This revision lacks";

function renderRankings({ functions, commits, laterFixes }: Triage, style: Style): string[] {
  const brief = ({ sha }: { sha: string }): string => sha.slice(0, 10);
  const functionListing: Listing<Triage["functions"][number]> = {
    heading: "Likeliest functions",
    label: ({ name, path, line }) => `${name} ${style.location(`${path}:${line}`)}`,
    brief: ({ name }) => name,
  };
  const fixListing: Listing<Triage["laterFixes"][number]> = {
    heading: laterFixesHeading(laterFixes),
    explained: 2,
    label: (fix) => `${renderCommit(fix, style)} ${style.faint(`[${fix.firstTag ?? "in no tag yet"}]`)}`,
    brief,
  };
  return [
    ...renderRanking(functions, functionListing, style),
    ...renderRanking<Triage["commits"][number]>(
      commits,
      { heading: commitsHeading(commits), label: (row) => renderCommit(row, style), brief },
      style,
    ),
    ...renderRanking(laterFixes, fixListing, style),
  ];
}

function renderHeldFixes({ heldFixes }: Triage, style: Style): string[] {
  const rows = heldFixes
    .slice(0, 2)
    .map((fix) => `      ${renderCommit(fix, style)} ${style.faint(`[${fix.firstTag ?? "in no tag yet"}]`)}`);
  const heading = "This revision already holds a fix for this crash, so the build that crashed is probably older";
  return rows.length > 0 ? ["", style.strong(heading), ...rows] : [];
}

function renderSurroundings(answer: Triage, style: Style): string[] {
  const { files, similarCrashes, maintainers, missingFrames, crashes } = answer;
  const similar = similarCrashes
    .slice(0, 1)
    .flatMap((past) => [
      `${style.strong("Like this crash:")} ${renderCommit(past, style)}`,
      ...inOneLine("      which changed", past.changed, { ...style, strong: style.faint }),
    ]);
  const contacts = maintainers.slice(0, 2).flatMap(({ people, lists }) => [...people, ...lists]);
  const numbered = crashes.length > 1 ? crashes.map(({ number, title }) => `${number}. ${title}`) : [];
  const lines = [
    ...inOneLine(
      "Files:",
      files.map(({ path }) => path),
      style,
    ),
    ...similar,
    ...inOneLine("Maintainers:", [...new Set(contacts)], style),
    ...inOneLine(
      "Not in this tree:",
      missingFrames.map((frame) => frame.function),
      style,
    ),
    ...inOneLine("Choose with --crash:", numbered, style),
  ];
  return lines.length > 0 ? ["", ...lines] : [];
}

export function renderTriage(answer: Triage, style: Style): string {
  const { crash, tree } = answer;
  return [
    style.strong(crash.title),
    style.faint([`${answer.repo} at ${answer.commit.slice(0, 12)}`, renderMachine(crash)].filter(Boolean).join("; ")),
    ...renderFault(crash),
    ...(tree.match === "different"
      ? [style.warning(`Wrong tree? The report is from ${tree.report}, and this revision is ${tree.revision}.`)]
      : []),
    ...(answer.thin ? [style.warning("The evidence is thin: take the order below as a guess.")] : []),
    ...renderHeldFixes(answer, style),
    ...renderRankings(answer, style),
    ...renderSurroundings(answer, style),
  ].join("\n");
}
