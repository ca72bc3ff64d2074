import { posix } from "node:path";
import type { BaselineRequest } from "../../contract/validation.js";
import type { Change } from "../apply-patch.js";
import type { Sources } from "../sources.js";

const HOST_FOLDERS = {
  kernel: /^(usr|samples|Documentation)\/|(^|\/)(scripts|tools)\//,
  program: /(^|\/)(scripts|tools)\//,
};
const ABSENT = "000000";

/** C, C++ and assembly, but no linker script, which is also kept in a `.S` or a `.h`. */
export const isSource = (path: string): boolean => /(?<!\.lds?)\.(c|h|S|cc|cpp|cxx|hh|hpp)$/.test(path);

/** Whether a new path is safe. A Makefile's wildcard could pass any other to a shell, or as a compiler option. */
export const isPlainPath = (path: string): boolean => /^(\w[\w.+-]*\/)*\w[\w.+-]*$/.test(path);

/** Why a patch that is not trusted may not be built, one line for each file at fault. */
export async function forbiddenChanges(
  changes: Change[],
  request: BaselineRequest,
  sources: Sources,
): Promise<string[]> {
  const refusals: string[] = [];
  for (const change of changes) {
    const reason = await objection(change, request, sources);
    if (reason) refusals.push(`${change.path}: ${reason}`);
  }
  return refusals;
}

async function objection(
  { path, oldMode, newMode }: Change,
  { target, commit, crash }: BaselineRequest,
  sources: Sources,
): Promise<string | undefined> {
  if (![oldMode, newMode].every((mode) => mode === ABSENT || mode.startsWith("100"))) return "not a regular file";
  if (newMode !== ABSENT && newMode !== (oldMode === ABSENT ? "100644" : oldMode)) return "its mode changes";
  if (!isSource(path)) return "not a source file";
  if (oldMode === ABSENT && !isPlainPath(path)) return "a new file needs a plain name";

  // Some projects keep their programs in tools/. A file that is in the crash's stack is part of the target.
  const inStack = crash?.stacks.some(({ frames }) => frames.some(({ file }) => `/${file}`.endsWith(`/${path}`)));
  if (HOST_FOLDERS[target.kind].test(path) && !(target.kind === "program" && inStack)) return "a host tool or script";
  if (target.kind === "kernel" && (await isHostProgram(path, commit, sources))) return "a host tool";
  return undefined;
}

/** Whether a file is part of a program that kbuild runs on the host, as listed in `hostprogs` or its `NAME-objs`. */
async function isHostProgram(path: string, commit: string, sources: Sources): Promise<boolean> {
  const { dir, name } = posix.parse(path);
  const makefiles = await Promise.all(
    ["Makefile", "Kbuild"].map((file) => sources.read(commit, posix.join(dir, file))),
  );
  const text = makefiles.join("\n").replaceAll("\\\n", " ");
  const assignments = [...text.matchAll(/^(\S+?)\s*[:+]?=(.*)$/gm)];
  const valuesOf = (wanted: (variable: string) => boolean): string[] =>
    assignments.flatMap(([, variable = "", values = ""]) => (wanted(variable) ? values.trim().split(/\s+/) : []));
  const programs = valuesOf((variable) => variable.startsWith("hostprogs"));
  const parts = valuesOf((variable) => programs.some((program) => variable === `${program}-objs`));
  return programs.includes(name) || parts.includes(`${name}.o`);
}
