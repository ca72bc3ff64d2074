import type { Crash, Stack } from "../contract/crash.js";
import type { Validation } from "../contract/validation.js";
import { counted } from "../contract/wording.js";
import type { CaseRecord, Provenance } from "../data/cases/saved-case.js";
import { isEntry } from "../parse/report/machinery.js";
import { cleanProse, type Mail, wrap } from "./mail.js";

const TRACE_HEADINGS: Partial<Record<Stack["role"], string>> = {
  allocated: "Allocated by:",
  freed: "Freed by:",
  origin: "Value created by:",
  "other-lock": "Other lock taken by:",
  racer: "Racing with:",
};

/** The crash's title and top frames for a commit message, without addresses, offsets or registers. */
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
export function testingOf(
  validation: Validation,
  { target, reproducerOrigin = "the reproducer" }: Pick<CaseRecord, "target" | "reproducerOrigin">,
): string {
  const { verdict, baseline, patched, reach, tests, conditions, furtherTests } = validation;
  const concerns = validation.concerns.map(({ message }) => `Caution: ${message}`);
  if (verdict !== "crash-gone" || !baseline || !patched) {
    const built = target
      ? "Build-tested only: the target builds with this patch. There was no reproducer, so it was never run."
      : "Not tested: neither built nor run.";
    return [built, ...concerns].join(" ");
  }
  const where = target?.kind === "kernel" ? ` in QEMU (${target.arch})` : "";
  return [
    `Tested with ${reproducerOrigin}${where}: it crashed in ${baseline.crashes} of ${baseline.runs} runs without this patch,`,
    `and in ${patched.crashes} of ${patched.runs} with it.`,
    ...(conditions ? [`Both builds ran with ${conditions.join(" and ")}.`] : []),
    ...(reach ? [reach.summary] : []),
    ...(tests === "passed" ? ["The regression command passed."] : []),
    ...(furtherTests ? [`It also passed ${counted(furtherTests, "further test")}.`] : []),
    "Nothing else was tested.",
    ...concerns,
  ].join(" ");
}

export type Source = NonNullable<Provenance["source"]>;

export interface MessageParts {
  subject: string;
  /** Prose whose citations were checked, or the commit that the patch comes from. */
  story: string | Source;
  crash: Crash;
  /** Whether validation showed that the patch stops the crash. */
  proven: boolean;
  /** A sentence that names the tool. */
  credit: string;
  testing: string;
  tags: string[];
  author: string;
}

/** Composes a patch's mail. A fix taken from a later commit keeps its own author and message, as any backport does. */
export function messageOf(parts: MessageParts): Omit<Mail, "diff" | "base"> {
  const { subject, story, crash, proven, credit, testing, tags, author } = parts;
  const leftOut =
    typeof story !== "string" && story.leftOut.length > 0
      ? `Its changes to ${story.leftOut.join(", ")} did not carry over.`
      : "";
  if (typeof story !== "string" && story.origin === "later-fix") {
    const body = `${story.body}\n\n(cherry picked from commit ${story.sha})`.trimStart();
    const remarks = wrap(`Found and applied by Faultline. ${leftOut} ${testing}`);
    return { subject, author: story.author, date: story.authorDate, body, remarks };
  }
  const claim = proven
    ? "Without that commit, this crash no longer occurs:"
    : "It is only suspected of causing this crash:";
  const opening =
    typeof story === "string"
      ? [cleanProse(story), "The crash:"]
      : [`This reverts commit ${story.sha}.`, wrap(`${leftOut} ${claim}`.trim())];
  const body = [...opening, trimmedTrace(crash), wrap(`${credit} ${testing}`), tags.join("\n")].join("\n\n").trim();
  return { subject, author, date: new Date().toUTCString().replace("GMT", "+0000"), body, remarks: "" };
}
