import type { Crash, Frame, Stack, StackRole } from "../crash.js";
import type { Style } from "../operation.js";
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

/** How many of each list get their reasons, so that the answer fits one screen. */
const EXPLAINED = 3;

function renderFrame(frame: Frame, style: Style): string {
  const place = frame.file && style.location(frame.line ? `${frame.file}:${frame.line}` : frame.file);
  const marks = [frame.module && `[${frame.module}]`, frame.inlined && "inlined"].filter(Boolean).join(" ");
  return `    ${[frame.function, place, marks && style.faint(marks)].filter(Boolean).join(" ")}`;
}

function renderStack({ role, frames }: Stack, style: Style): string[] {
  return [`  ${STACK_HEADINGS[role]}`, ...frames.map((frame) => renderFrame(frame, style))];
}

function renderMachine({ release, architecture, task, taint }: Crash): string {
  return [release, architecture, task && `task ${task}`, taint && `tainted ${taint}`].filter(Boolean).join(", ");
}

export function renderCrashes(crashes: Crash[], style: Style): string {
  const blocks = crashes.map((crash, index) => {
    const facts = [crash.kind, `lines ${crash.firstLine}-${crash.lastLine}`, renderMachine(crash)].filter(Boolean);
    return [
      style.strong(crashes.length > 1 ? `${index + 1}. ${crash.title}` : crash.title),
      `  ${style.faint(facts.join(", "))}`,
      ...crash.stacks.flatMap((stack) => renderStack(stack, style)),
    ].join("\n");
  });
  return blocks.join("\n\n");
}

function section(heading: string, lines: string[], style: Style): string[] {
  return lines.length > 0 ? ["", style.strong(heading), ...lines.map((line) => `  ${line}`)] : [];
}

function explained<Row extends { reasons: string[] }>(
  rows: Row[],
  label: (row: Row) => string,
  style: Style,
): string[] {
  return rows.flatMap((row, index) => {
    const reasons = index < EXPLAINED ? row.reasons.slice(0, 3).join("; ") : "";
    return reasons ? [label(row), `    ${style.faint(reasons)}`] : [label(row)];
  });
}

/** The first screen holds the head of every list; what is left of the long ones follows it. */
export function renderTriage(answer: Triage, style: Style): string {
  const { crash, tree, functions, commits, laterFixes } = answer;
  const showFunction = ({ name, path, line }: Triage["functions"][number]): string =>
    `${name} ${style.location(`${path}:${line}`)}`;
  const showCommit = (commit: Triage["commits"][number]): string => renderCommit(commit, style);
  const showFix = (fix: Triage["laterFixes"][number]): string =>
    `${renderCommit(fix, style)} ${style.faint(`[${fix.firstTag ?? "in no tag yet"}]`)}`;
  const similar = answer.similarCrashes
    .slice(0, EXPLAINED)
    .map((past) => `${renderCommit(past, style)} ${style.faint(`(changed ${past.changed.slice(0, 3).join(", ")})`)}`);
  const maintainers = answer.maintainers
    .slice(0, 2)
    .map(({ section: name, people, lists }) => `${name}: ${[...people, ...lists].join(", ")}`);
  const others = answer.crashes.length > 1 ? answer.crashes.slice(0, 20) : [];

  return [
    style.strong(crash.title),
    style.faint([`${answer.repo} at ${answer.commit.slice(0, 12)}`, renderMachine(crash)].filter(Boolean).join("; ")),
    ...(tree.match === "different"
      ? [style.warning(`Wrong tree? The report is from ${tree.report}, and this revision is ${tree.revision}.`)]
      : []),
    ...(answer.thin ? [style.warning("The evidence is thin: take the order below as a guess.")] : []),
    ...section("Likeliest functions", explained(functions.slice(0, EXPLAINED), showFunction, style), style),
    ...section("Suspect commits", explained(commits.slice(0, EXPLAINED), showCommit, style), style),
    ...section("Already fixed? This revision lacks", explained(laterFixes.slice(0, EXPLAINED), showFix, style), style),
    ...section("Files", answer.files.length > 0 ? [answer.files.map(({ path }) => path).join(" ")] : [], style),
    ...section("Similar past crashes", similar, style),
    ...section("Maintainers", maintainers, style),
    ...section("More functions", functions.slice(EXPLAINED).map(showFunction), style),
    ...section("More commits", commits.slice(EXPLAINED).map(showCommit), style),
    ...section("More later commits", laterFixes.slice(EXPLAINED).map(showFix), style),
    ...section(
      "Frames not in this tree",
      answer.missingFrames.map((frame) => `${frame.function} ${style.faint(`(${frame.reason})`)}`),
      style,
    ),
    ...section(
      "Crashes in this report (choose with --crash)",
      others.map(({ number, title }) => `${number}. ${title}`),
      style,
    ),
  ].join("\n");
}
