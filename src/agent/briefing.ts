import { PLAIN } from "../contract/operation.js";
import { triage as triageOperation } from "../contract/operations/crash.js";
import type { FixTask } from "./fix-task.js";
import { abridge, guidanceFor, quoted } from "./prompts.js";
import type { Focus } from "./research/evidence-tools.js";

const FRAMES_OF_A_STACK = 6;
const SUSPECTS_OPENED = 3;
/** A suspect with a smaller share of the evidence is named, and not opened. */
const WORTH_OPENING = 0.08;

export interface Briefing {
  /** The crash and its reproducer, which every call sees. */
  crash: string;
  /** Triage and guidance, for Analysis alone. */
  leads: string;
  /** Actions that any researcher would start with. */
  opening: { name: string; input: object }[];
  focus: Focus;
}

function reproducerOf({ target }: FixTask): string {
  const script =
    target?.kind === "kernel" &&
    target.files?.find(({ path, data }) => path === "run" && atob(data.slice(0, 4)).startsWith("#!"));
  const given = target?.kind === "kernel" ? target.reproducer : target?.run;
  // A generated reproducer ends with the part that matters.
  return abridge(script ? Buffer.from(script.data, "base64").toString() : (given ?? ""), 10_000, 0.2);
}

function triageText({ run, triage }: FixTask): string {
  const hidden = run.uses("commit-search") ? {} : { commits: [], laterFixes: [], similarCrashes: [] };
  const text = triageOperation.render({ ...triage, maintainers: [], crashes: [], ...hidden }, PLAIN);
  return `A ranking made without reading the code. Its first choice is often wrong.\n\n${text}`;
}

export async function briefingFor(task: FixTask): Promise<Briefing> {
  const { run, triage } = task;
  const { crash } = triage;
  const unbound = new Set(triage.missingFrames.map((frame) => frame.function));
  const onStacks: { name: string; path: string }[] = [];
  for (const frame of crash.stacks.flatMap(({ frames }) => frames.slice(0, FRAMES_OF_A_STACK))) {
    if (unbound.has(frame.function)) continue;
    const { results } = await run.query("def", { name: frame.function.slice(0, 500), limit: 20 });
    const known = (path: string): boolean =>
      Boolean(frame.file?.endsWith(path)) || triage.files.some((file) => file.path === path);
    const found = results.find(({ path }) => known(path)) ?? results[0];
    if (found) onStacks.push({ name: found.name, path: found.path });
  }

  const suspects = run.uses("triage") ? triage.functions.slice(0, SUSPECTS_OPENED) : [];
  const opened = run.uses("triage")
    ? [...onStacks.slice(0, 1), ...suspects.filter(({ score }) => score >= WORTH_OPENING)]
    : [];
  const opening = new Map(
    opened.map(({ name, path }) => [name, { name: "search_definition", input: { name, file: path, limit: 1 } }]),
  );
  return {
    crash: [quoted("crash", abridge(crash.text, 14_000, 0.8)), quoted("reproducer", reproducerOf(task))]
      .filter(Boolean)
      .join("\n\n"),
    leads: [
      run.uses("triage") && quoted("triage", triageText(task)),
      run.uses("guidance") && `For this kind of crash (${crash.kind}):\n${guidanceFor(crash.kind)}`,
    ]
      .filter(Boolean)
      .join("\n\n"),
    opening: [...opening.values()],
    focus: { crash, files: [...new Set([...onStacks, ...suspects].map(({ path }) => path))] },
  };
}
