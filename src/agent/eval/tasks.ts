import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import { type MinedTask, minedTask } from "../../contract/operations/eval-mine.js";
import { requireJson } from "../../data/parse-json.js";
import { readText } from "../../data/read-text.js";

const SEE_FORMAT = "See the format in docs/measuring.md.";
const FILE_LIMIT = { bytes: 500 * 2 ** 20, remedy: "Split it." };

/** All that the agent may know of a task. */
export interface Problem {
  id: string;
  rev: string;
  report: string;
  config: string | undefined;
  reproducer: string | undefined;
  architecture: string;
  /** A program's input, in base64. `report` is then empty, and is produced by running the program on this input. */
  input?: string;
}

/** For scoring only. */
export interface Solution {
  files: string[];
  message: string;
  diff: string;
}

export interface Task {
  problem: Problem;
  solution: Solution;
}

/** An object schema that accepts keys with hyphens, with underscores or in camel case, as kBench uses all three. */
function anySpelling<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const camel = (key: string): string => key.replace(/[-_](\w)/g, (_, letter: string) => letter.toUpperCase());
  const respell = (given: Record<string, unknown>): unknown =>
    Object.fromEntries(
      Object.entries(given).flatMap(([key, value]) => (value === null || value === "" ? [] : [[camel(key), value]])),
    );
  return z
    .record(z.string(), z.unknown())
    .transform(respell)
    .pipe(z.object(shape) as z.ZodType<z.output<z.ZodObject<Shape>>>);
}

const text = z.string().optional();
/**
 * Ignores a value that is a URL. syzbot's `kernel-config` and `c-reproducer` are links, and in camel case they collide
 * with the keys that have the files' text.
 */
const fileText = text.transform((value) => (/^(https?:\/)?\/\S+$/.test(value ?? "") ? undefined : value));
const taskRecord = anySpelling({
  id: text,
  bugId: text,
  parentOfFixCommit: z.string(),
  rawCrashReport: z.string(),
  patch: text,
  patchMessage: text,
  patchModifiedFiles: z.array(z.string()).optional(),
  crashes: z
    .array(
      anySpelling({
        kernelConfigData: text,
        kernelConfig: fileText,
        cReproducerData: text,
        cReproducer: fileText,
        fixedCReproducerData: text,
        fixedCReproducer: fileText,
        architecture: z.string().default("amd64"),
      }),
    )
    .default([]),
});

function unreadable(where: string, reason: string): CallerError {
  return new CallerError("bad-input", `${where} is not a kBench task: ${reason}.`, SEE_FORMAT);
}

function taskOf(record: unknown, where: string): Task | MinedTask {
  const { data: mined } = minedTask.safeParse(record);
  if (mined) return mined;
  const parsed = taskRecord.safeParse(record);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw unreadable(where, `${issue?.path.join(".") || "its value"} is missing or of the wrong type`);
  }
  const { bugId, id = bugId, parentOfFixCommit, rawCrashReport, patch, patchMessage, patchModifiedFiles } = parsed.data;
  if (!id) throw unreadable(where, "it has no id");
  const crashes = parsed.data.crashes.map((crash) => ({
    config: crash.kernelConfigData ?? crash.kernelConfig,
    reproducer: crash.fixedCReproducerData ?? crash.fixedCReproducer ?? crash.cReproducerData ?? crash.cReproducer,
    architecture: crash.architecture,
  }));
  const {
    config,
    reproducer,
    architecture = "amd64",
  } = crashes.find((crash) => crash.config && crash.reproducer) ?? crashes[0] ?? {};
  const patched = [...(patch ?? "").matchAll(/^\+\+\+ b\/(\S+)/gm)].map(([, path = ""]) => path);
  return {
    problem: { id, rev: parentOfFixCommit, report: rawCrashReport, config, reproducer, architecture },
    solution: { files: patchModifiedFiles ?? patched, message: patchMessage ?? "", diff: patch ?? "" },
  };
}

async function readTaskFile(path: string): Promise<(Task | MinedTask)[]> {
  const found = await stat(path).catch(() => undefined);
  if (!found) throw new CallerError("not-found", `${path} does not exist.`, "Give a task file or a folder of them.");
  if (found.isDirectory()) {
    const tasks: (Task | MinedTask)[] = [];
    for (const name of (await readdir(path)).filter((entry) => entry.endsWith(".json")).sort()) {
      tasks.push(...(await readTaskFile(join(path, name))));
    }
    return tasks;
  }
  const content = requireJson((await readText(path, FILE_LIMIT)).text, path, SEE_FORMAT);
  const list = z.object({ dataset: z.array(z.unknown()) }).safeParse(content).data?.dataset ?? content;
  return Array.isArray(list)
    ? list.map((record, index) => taskOf(record, `Entry ${index + 1} of ${path}`))
    : [taskOf(list, path)];
}

export const idOf = (task: Task | MinedTask): string => ("fix" in task ? task.fix.slice(0, 12) : task.problem.id);

export async function readTasks(paths: string[], only: string[] | undefined): Promise<(Task | MinedTask)[]> {
  const tasks = new Map<string, Task | MinedTask>();
  for (const task of (await Promise.all(paths.map(readTaskFile))).flat()) {
    const id = idOf(task);
    if (tasks.has(id)) throw new CallerError("bad-input", `Two tasks have the id "${id}".`, "Give each task once.");
    tasks.set(id, task);
  }
  const unknown = only?.find((id) => !tasks.has(id));
  if (unknown) throw new CallerError("not-found", `No task has the id "${unknown}".`, "Check --only.");
  if (tasks.size === 0)
    throw new CallerError("bad-input", "The files hold no task.", "Give files of `eval mine` or kBench.");
  return [...tasks].flatMap(([id, task]) => ((only?.includes(id) ?? true) ? task : []));
}
