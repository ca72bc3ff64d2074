import { posix } from "node:path";
import type { Binary } from "./binary.js";
import { outputOf, stringsWith } from "./binutils.js";

/**
 * Extracts the kernel-relative path of a file outside the source root. A module takes its headers from a kernel's
 * folder, and Debian records assembly files under a different root.
 */
const OF_A_KERNEL =
  /(?:^|\/)((?:arch\/\w+\/)?include\/(?:linux|asm|asm-generic|generated|net|trace|uapi)\/.*|arch\/\w+\/[\w/-]+\.S)$/;

async function compilersFolder({ run, path }: Binary): Promise<string[]> {
  const script = 'readelf --debug-dump=info --dwarf-depth=1 "$0" 2>/dev/null | grep -m1 comp_dir';
  const folder = /comp_dir.*: ([^:\n]+)\n/.exec(await outputOf(run, ["sh", "-c", script, path]))?.[1];
  return folder ? [posix.normalize(folder)] : [];
}

/** The possible source roots of these files, likeliest first. */
async function findTops(binary: Binary, files: string[]): Promise<string[]> {
  const above = (path: string): string[] =>
    files.flatMap((file) => (file.includes(`/${path}`) ? file.slice(0, file.lastIndexOf(`/${path}`)) : []));
  if (above("init/main.c").length > 0) return above("init/main.c");
  if (!binary.isModule) return [posix.dirname(binary.path), ...(await compilersFolder(binary))];
  // Kbuild generates `.mod.c` in the module's folder. For an in-tree module, that path is relative to the source root.
  const strings = await stringsWith(binary, [".debug_line_str", ".debug_str"], ".mod.c");
  const folder = /\] {2}(.+)\/[^/\n]+\.mod\.c$/m.exec(strings)?.[1];
  if (!folder || folder === ".") return compilersFolder(binary);
  return posix.isAbsolute(folder) ? [posix.normalize(folder)] : above(`${posix.normalize(folder)}/`);
}

/** Maps paths in debug information to paths relative to the source root. `known` is a guess at the root. */
export async function pathsOf(
  binary: Binary,
  files: string[],
  known: string | undefined,
): Promise<Map<string, string>> {
  const isKnown = known !== undefined && files.some((file) => file.startsWith(`${known}/`));
  const tops = isKnown ? [known] : await findTops(binary, files);
  function pathOf(file: string): string {
    const top = tops.find((folder) => file.startsWith(`${folder}/`));
    return top ? file.slice(top.length + 1) : (OF_A_KERNEL.exec(file)?.[1] ?? file);
  }
  return new Map(files.map((file) => [file, pathOf(file)]));
}
