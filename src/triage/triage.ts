import type { Crash } from "../contract/crash.js";
import { CallerError } from "../contract/errors.js";
import type { Triage } from "../contract/operations/crash.js";
import type { QueryInput } from "../contract/queries.js";
import { counted } from "../contract/wording.js";
import type { Bitmap } from "../data/index/bitmap.js";
import { withDecodedReport } from "../debug/decode-report.js";
import type { Handler } from "../evidence/context.js";
import type { Snapshot } from "../evidence/snapshot.js";
import { maintainersOf } from "../parse/maintainers.js";
import type { Reading } from "../parse/report/parse-report.js";
import { describeSuspects } from "./describe-suspects.js";
import { isKernelTree } from "./foreign-modules.js";
import { findHeldFixes, quotesCrash } from "./held-fixes.js";
import { findLaterFixes } from "./later-fixes.js";
import { FOCUSED_FILES } from "./like-crashes.js";
import { followersOf } from "./other-crashes.js";
import { rankSuspects, type Suspects } from "./rank-suspects.js";
import { chooseSnapshot, compareTrees } from "./right-tree.js";

/** If the top function's softmax share is below this, the order is little better than a guess. */
const THIN_SHARE = 0.1;
const SIMILAR_ENOUGH = 0.3;

async function commitsOfGood(snapshot: Snapshot, good: string): Promise<Bitmap> {
  const { history } = snapshot;
  const id = await snapshot.findCommit(good, true);
  const commits = history.reader.graph.ancestors(id);
  if (!commits.has(history.tip)) return commits;
  throw new CallerError(
    "bad-input",
    `${good} holds every commit of the revision that crashed.`,
    "Give --good an earlier revision.",
  );
}

function explainThinness(crash: Crash, { survey, functions }: Suspects): string | undefined {
  const frames = survey.binding.bound.filter(({ part }) => part === "frames").length;
  if (crash.stacks.length === 0) return "The report has no stack trace.";
  if (crash.stacks.every((stack) => stack.frames.length === 0)) return "None of the program's own frames has a name.";
  if (survey.seeds.length === 0) return "None of the report's frames is in this tree: is it the right repository?";
  if (frames < 2) return `Only ${counted(frames, "frame")} of the report can be found in this tree.`;
  if (survey.binding.missing.some((frame) => frame.function === crash.function))
    return `${crash.function}, where it crashed, is not in this tree.`;
  return (functions[0]?.share ?? 0) < THIN_SHARE ? "No function stands out." : undefined;
}

function listSimilar({ past, survey }: Suspects): Triage["similarCrashes"] {
  if (!past) return [];
  const { reader } = past.history;
  const close = survey.alike.filter(({ likeness, shared }) => likeness >= SIMILAR_ENOUGH && shared.length > 1);
  return close.slice(0, 50).map(({ id, shared }) => {
    const changed = reader
      .changesOf(id, FOCUSED_FILES)
      .flatMap(({ path, functions }) => functions.map((name) => name || path));
    return { ...reader.summary(id), shared, changed: [...new Set(changed)] };
  });
}

function listBound({ stacks }: Crash, { survey }: Suspects): Triage["boundFrames"] {
  return survey.binding.bound.flatMap(({ part, stack, index, routine: { name, path, startLine } }) =>
    part === "frames" && stacks.includes(stack)
      ? { stack: stacks.indexOf(stack), frame: index, name, path, line: startLine }
      : [],
  );
}

function listMaintainers({ code }: Snapshot, path: string | undefined): Triage["maintainers"] {
  const file = code.file("MAINTAINERS");
  return file && path ? maintainersOf(code.lines(file), path) : [];
}

/** The report's crashes, and the chosen one with what debug information adds. */
function readCrashes(
  input: QueryInput<"triage">,
  signal: AbortSignal | undefined,
): Promise<Reading & { chosen: Crash; crash: Crash }> {
  const debug = [...(input.debug ?? []), ...(input.vmlinux ? [input.vmlinux] : [])];
  return withDecodedReport(
    input.report,
    { debug, signal, strays: true },
    async ({ crashes, notes }, decode, ofDecoding) => {
      const chosen = crashes[input.crash - 1];
      if (!chosen) {
        const problem = `The report has no crash ${input.crash}: it holds ${crashes.length}.`;
        throw new CallerError("bad-input", problem, "`faultline parse` lists them.");
      }
      const crash = await decode(chosen);
      // Most machines have no debug package, so its absence is mentioned only if the user gave debug files.
      const telling = [...ofDecoding].filter((note) => debug.length > 0 || !note.startsWith("No debug information"));
      return { crashes, notes: [...notes, ...telling], chosen, crash };
    },
  );
}

export const triage: Handler<"triage"> = async (input, context) => {
  const { crashes, notes, chosen, crash } = await readCrashes(input, context.signal);
  const reported = { text: input.report, crash, others: crashes.filter((other) => other !== chosen) };
  const snapshot = await chooseSnapshot(context, input, reported, notes);
  const good = input.good === undefined ? undefined : await commitsOfGood(snapshot, input.good);
  const tree = compareTrees(snapshot, crash, notes);

  // A crash that was chosen by number is looked at alone.
  const others = input.crash === 1 ? followersOf(crashes, input.report, notes) : [];
  const suspects = rankSuspects(snapshot, crash, { others, good });
  const { past, survey, files } = suspects;
  const { linesOff, linesRight, missing } = survey.binding;
  const thinness = explainThinness(crash, suspects);
  if (thinness) notes.push(thinness);
  if (linesOff > linesRight) {
    notes.push(
      `In ${linesOff} of ${linesOff + linesRight} frames the line is outside the function here: the report is from other source.`,
    );
  }
  notes.push(...(past?.history.notes() ?? ["This revision's history is not indexed, so no commit is ranked."]));

  const heldFixes = findHeldFixes(chosen, suspects, isKernelTree(snapshot));
  const laterFixes = past && input.laterFixes ? findLaterFixes(past.history, crash, suspects, input) : [];
  // If the revision already has a fix, a later commit is listed only if it quotes the same crash again.
  const quotesIt = ({ sha }: { sha: string }): boolean =>
    quotesCrash(snapshot.history.reader.message(snapshot.history.find(sha, true)), chosen);

  return {
    crash,
    crashes: crashes.map(({ title }, index) => ({ number: index + 1, title })),
    ...describeSuspects(suspects, input.limit),
    laterFixes: heldFixes.length > 0 ? laterFixes.filter(quotesIt) : laterFixes,
    heldFixes,
    similarCrashes: listSimilar(suspects).slice(0, input.limit || undefined),
    boundFrames: listBound(crash, suspects),
    missingFrames: missing,
    tree: { ...tree, linesOff },
    maintainers: listMaintainers(snapshot, files[0]?.path),
    thin: thinness !== undefined,
    ...snapshot.answer(notes),
  };
};
