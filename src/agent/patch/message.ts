import type { Crash, Stack } from "../../contract/crash.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { tryGit } from "../../data/git/git.js";
import { readShallowEnds } from "../../data/git/refs.js";
import { findCommit } from "../../data/git/repository.js";
import { changedPaths } from "../../data/git/tree-files.js";
import { isEntry } from "../../parse/report/machinery.js";
import { type Candidate, concernsOf } from "../candidates.js";
import { checkCitations } from "../citations.js";
import type { FixTask } from "../fix-task.js";
import { cleanProse, formatMail, wrap } from "./mail.js";

const TRACE_HEADINGS: Partial<Record<Stack["role"], string>> = {
  allocated: "Allocated by:",
  freed: "Freed by:",
  origin: "Value created by:",
  "other-lock": "Other lock taken by:",
  racer: "Racing with:",
};

/** The frames that tell the story, without addresses, offsets or registers. */
function trimmedTrace({ title, stacks }: Crash): string {
  const lines = stacks.slice(0, 4).flatMap(({ role, frames }) => {
    const heading = TRACE_HEADINGS[role];
    const entry = frames.findIndex((frame, index) => index > 0 && isEntry(frame));
    const kept = frames.slice(0, entry < 0 ? undefined : entry).slice(0, heading ? 4 : 6);
    if ((role !== "access" && !heading) || kept.length === 0) return [];
    return [...(heading ? [heading] : []), ...kept.map((frame) => ` ${frame.function}`)];
  });
  return [title, ...lines].map((line) => `  ${line}`).join("\n");
}

/** What was and was not tested, from the validation alone. */
export function testingOf({ target }: FixTask, candidate: Candidate): string {
  const { verdict, baseline, patched, reach, tests } = candidate.validation;
  const concerns = concernsOf(candidate).map(({ message }) => `Caution: ${message}`);
  if (verdict !== "crash-gone" || !baseline || !patched) {
    const built = target
      ? "Build-tested only: there was no reproducer, so it was never run."
      : "Not tested: neither built nor run.";
    return [built, ...concerns].join(" ");
  }
  const where = target?.kind === "kernel" ? ` in QEMU (${target.arch})` : "";
  return [
    `Tested with the reproducer${where}: it crashed in ${baseline.crashes} of ${baseline.runs} runs without this patch,`,
    `and in ${patched.crashes} of ${patched.runs} with it.`,
    ...(reach ? [reach.summary] : []),
    ...(tests === "passed" ? ["The regression command passed."] : []),
    "Nothing else was tested.",
    ...concerns,
  ].join(" ");
}

/** The tag, if the commit exists, is in this revision, and changed a file of the patch or of the crash. */
async function fixesTag(
  { run, repository, triage }: FixTask,
  named: string,
  { changes }: Candidate,
): Promise<string[]> {
  const [hash] = /\b[0-9a-f]{7,64}\b/.exec(named) ?? [];
  const sha = hash && (await findCommit(repository, hash));
  const contained = sha && (await tryGit(repository, ["merge-base", "--is-ancestor", sha, run.scope.commit])).ok;
  const involved = [...changes, ...triage.files].map(({ path }) => path);
  if (!sha || !contained) {
    run.note("The Fixes: tag was left out: the commit that the model named is not in this revision's history.");
    return [];
  }
  if ((await readShallowEnds(repository)).includes(sha)) {
    run.note(
      `The Fixes: tag was left out: this shallow clone ends at ${sha.slice(0, 12)}, so all older code seems to be its.`,
    );
    return [];
  }
  const ownHistory = await tryGit(repository, ["rev-list", "-1", `${sha}^!`, "--", ...involved]);
  const moved = async (): Promise<boolean> => {
    const names = involved.map((path) => path.split("/").at(-1));
    return (await changedPaths(repository, sha)).some((path) => names.includes(path.split("/").at(-1)));
  };
  if (ownHistory.stdout.length === 0 && !(await moved())) {
    run.note(
      `The Fixes: tag was left out: ${sha.slice(0, 12)}, which the model named, changed none of the files involved.`,
    );
    return [];
  }
  return [`Fixes: ${sha.slice(0, 12)} ("${(await readCommitText(repository, sha)).subject}")`];
}

/** The finished patch. A later fix keeps its own author and message, as any backport does. */
export async function patchOf(task: FixTask, candidate: Candidate): Promise<string> {
  const { run, input, triage } = task;
  const { origin, source, subject, diff, validation, research } = candidate;
  const leftOut = source?.leftOut.length ? `Its changes to ${source.leftOut.join(", ")} did not carry over.` : "";
  const testing = testingOf(task, candidate);
  const common = { diff, base: run.scope.commit };
  if (source && origin === "later-fix") {
    const body = `${source.body}\n\n(cherry picked from commit ${source.sha})`.trimStart();
    const remarks = wrap(`Found and applied by Faultline. ${leftOut} ${testing}`);
    return formatMail({ ...common, subject, author: source.author, date: source.authorDate, body, remarks });
  }

  const sources = { files: research?.files ?? [], given: triage.crash.text };
  const proven = validation.verdict === "crash-gone";
  const opening = source
    ? [
        `This reverts commit ${source.sha}.`,
        wrap(
          `${leftOut} ${proven ? "Without that commit, this crash no longer occurs:" : "It is only suspected of causing this crash:"}`.trim(),
        ),
      ]
    : [cleanProse((await checkCitations(run, candidate.explanation, sources)).text), "The crash:"];
  const blamed = source ? proven && source.sha : candidate.fixes;
  const models = [...new Set([input.model, input.synthesisModel])].filter(Boolean);
  const tags = [
    ...(blamed ? await fixesTag(task, blamed, candidate) : []),
    ...(input.assistedBy ? [`Assisted-by: ${source ? "Faultline" : `Faultline:${models.at(-1)}`}`] : []),
  ];
  const tool = source ? "Found by Faultline, with no model." : `Written by Faultline with ${models.join(" and ")}.`;
  const body = [...opening, trimmedTrace(triage.crash), wrap(`${tool} ${testing}`), tags.join("\n")]
    .join("\n\n")
    .trim();
  const date = new Date().toUTCString().replace("GMT", "+0000");
  return formatMail({
    ...common,
    subject,
    author: input.author,
    date,
    body,
    remarks: "",
  });
}
