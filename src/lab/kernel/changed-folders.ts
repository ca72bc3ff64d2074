// Kbuild starts a make in every folder to learn that nothing has changed there, which takes longer than the link. If
// only C files have changed, its own records tell which folders use them, and the others can be left out.
import { rm, writeFile } from "node:fs/promises";
import { basename, join, normalize } from "node:path";
import { quote } from "../shell-quote.js";
import type { Workspace } from "../workspace.js";
import { isMadeFrom, type KernelObject, readObject } from "./objects.js";

const WRAPPER = ".faultline-make";
/** What is built in these folders, such as the vDSO, may generate headers for any other. */
const GENERATES_HEADERS = /^(arch|scripts|tools)\//;

/** A C file that is only compiled. The others are turned into headers. */
export const isOrdinarySource = (path: string): boolean => path.endsWith(".c") && !/(offsets|bounds)\.c$/.test(path);

/** The objects that the sources went into, or undefined if they may affect anything else. */
async function objectsAffectedBy(workspace: Workspace, sources: string[]): Promise<KernelObject[] | undefined> {
  if (sources.length === 0 || !sources.every(isOrdinarySource)) return undefined;
  const names = sources.flatMap((path) => ["-e", `/${basename(path)}`]);
  const { status, output } = await workspace.run(["grep", "-rlZF", "--include=.*.cmd", ...names, "."], {
    cwd: "out",
    writable: [],
  });
  if (status !== 0) return undefined;

  const objects: KernelObject[] = [];
  for (const record of output.split("\0").slice(0, -1)) {
    const object = await readObject(workspace.hostPath("out"), normalize(record));
    if (!object) return undefined;
    if (!sources.some((source) => isMadeFrom(object, source))) continue;
    if (!object.path.endsWith(".o") || GENERATES_HEADERS.test(object.path)) return undefined;
    objects.push(object);
  }
  return sources.every((source) => objects.some((object) => isMadeFrom(object, source))) ? objects : undefined;
}

/**
 * Stands in for make. Kbuild passes `need-builtin` only when it descends into a folder to collect its objects. Objtool
 * and the headers that `prepare` generates are made from no ordinary source, so they are up to date too.
 */
function wrapperFor(objects: KernelObject[]): string {
  return `for word; do case $word in obj=*) folder=\${word#obj=};; esac; done
case " $* " in
  *" obj=. prepare " | *"/tools/ objtool ") exit;;
  *" obj=. "*) exec make "$@";;
  *" need-builtin="*) ;;
  *) exec make "$@";;
esac
for object in ${objects.map(({ path }) => quote(path)).join(" ")}; do
  case $object in "\${folder#./}"/*) exec make "$@";; esac
done
`;
}

/**
 * Arguments that keep make to the folders that use the changed sources, or none if it has to visit them all. The last
 * build must have been complete, with the same compiler and config.
 */
export async function onlyChangedFolders(workspace: Workspace, sources: string[]): Promise<string[]> {
  const objects = await objectsAffectedBy(workspace, sources);
  if (!objects) return [];
  const wrapper = join(workspace.hostPath("out"), WRAPPER);
  // A sandboxed build could have left a symlink here, so remove the file instead of writing through it.
  await rm(wrapper, { force: true });
  await writeFile(wrapper, wrapperFor(objects));
  return [`MAKE=sh ${workspace.inside(wrapper)}`];
}
