import { posix } from "node:path";
import type { Crash, Frame } from "../contract/crash.js";
import { type Outlines, type Routine, remembered } from "./outlines.js";

const dashed = (name: string): string => name.replaceAll("_", "-");

/** Whether the tree is a whole kernel, as opposed to a program or to the source of one module. */
export const isKernelTree = ({ code }: Pick<Outlines, "code">): boolean =>
  code.file("init/main.c") !== undefined && code.file("kernel/panic.c") !== undefined;

/** Whether a makefile in the file's folder, or in one above it, names the module. */
function buildsModule({ code }: Outlines, path: string, module: string): boolean {
  const named = new RegExp(String.raw`(?<![\w-])${module.replace(/[^\w-]/g, "")}(?:\.o|-y|-objs|-\$|/)`);
  for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) {
    // `MODULE/Makefile` is read too, since amdgpu is built from the folders beside its own.
    const makefiles = ["Makefile", "Kbuild", `${module}/Makefile`].flatMap(
      (name) => code.file(`${folder}/${name}`) ?? [],
    );
    const isTop = !folder.includes("/");
    const ownsFolder = (line: string): boolean => named.test(dashed(line)) && !(isTop && line.includes(`${module}/`));
    if (makefiles.some((file) => code.lines(file).some(ownsFolder))) return true;
  }
  return false;
}

/** Whether a frame ran in an out-of-tree module, so that a function of the same name in this tree is unrelated. */
export function isForeignModule(
  outlines: Outlines,
  crash: Crash,
  frame: Frame,
  routine: Routine | undefined,
  known: Map<string, boolean>,
): boolean {
  if (!frame.module || crash.source !== "kernel" || !isKernelTree(outlines)) return false;
  const module = dashed(frame.module);
  const listed = crash.modules.find(({ name }) => dashed(name) === module);
  if (listed?.outOfTree) return true;
  if (!routine || routine.path.endsWith(".h") || (listed && crash.modules.some(({ outOfTree }) => outOfTree)))
    return false;
  if (crash.taint !== null && !/[OP]/.test(crash.taint)) return false;
  return remembered(known, `${module} ${routine.path}`, () => !buildsModule(outlines, routine.path, module));
}
