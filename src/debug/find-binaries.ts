import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import { elfMachine } from "../data/file-start.js";
import type { RunTool } from "./tools.js";

export const KERNEL = "vmlinux";
const MOST_NAMESAKES = 8;
const UNPACKERS: Record<string, string> = { xz: "xz", gz: "gzip", zst: "zstd" };

/** The files that may be the kernel, a module or a program, the likeliest first. */
export type FindBinaries = (name: string, buildId: string | undefined) => Promise<string[]>;

/** What a report calls a file. A module's dashes become underscores. */
export function nameOf(path: string): string {
  const name = basename(path)
    .replace(/\.(?:xz|gz|zst)$/, "")
    .replace(/\.debug$/, "");
  if (name.endsWith(".ko")) return name.slice(0, -3).replaceAll("-", "_");
  return /^vmlinux(?:-[\w.+~-]+)?$/.test(name) ? KERNEL : name;
}

async function filesIn(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found ? [path] : [];
  const entries = await readdir(path, { recursive: true, withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => !entry.isDirectory()).map((entry) => join(entry.parentPath, entry.name));
  // A build folder also has a small vmlinux in arch/, which only unpacks the real one.
  return files.sort((a, b) => a.length - b.length);
}

/** Where Debian, Ubuntu, Fedora and SUSE put a kernel's debug package, and where an installed build has its modules. */
const installedFolders = (release: string): string[] => [
  `/usr/lib/debug/boot/vmlinux-${release}`,
  `/usr/lib/debug/lib/modules/${release}`,
  `/usr/lib/debug/usr/lib/modules/${release}`,
  `/lib/modules/${release}/build/vmlinux`,
];

/** Looks among the paths that the user gave, and then among installed debug packages. Unpacks into `scratch`. */
export async function findOnHost(
  given: string[],
  releases: string[],
  { scratch, run }: { scratch(): Promise<string>; run: RunTool },
): Promise<FindBinaries> {
  const named = given.map((path) => resolve(path));
  for (const path of named) {
    const found = await stat(path).catch(() => undefined);
    if (found?.isDirectory() || elfMachine(path) || (found && /\.(xz|gz|zst)$/.test(path))) continue;
    const remedy =
      "Give the uncompressed vmlinux, the modules or the program of the build that crashed, or their folder.";
    throw new CallerError("bad-input", `${path} is missing or is not an ELF file.`, remedy);
  }
  const installed = releases.filter((release) => /^\d[\w.+~-]*$/.test(release)).flatMap(installedFolders);
  const files = (await Promise.all([...named, ...installed].map(filesIn))).flat();

  let count = 0;
  async function unpacked(path: string): Promise<string> {
    const unpacker = UNPACKERS[path.split(".").at(-1) ?? ""];
    if (!unpacker) return path;
    const copy = join(await scratch(), String(count++));
    const { status, output } = await run(["sh", "-c", '"$0" -dc <"$1" >"$2"', unpacker, path, copy]);
    if (status === 0) return copy;
    throw new CallerError(
      "bad-input",
      `${path} cannot be unpacked: ${output.trim()}.`,
      `Install ${unpacker}, or unpack it yourself.`,
    );
  }

  return async (name, buildId) => {
    const byName = files.filter((path) => nameOf(path) === name);
    // A file that was given by itself may have been renamed.
    const renamed =
      byName.length > 0
        ? []
        : named.filter((path) => files.includes(path) && (name === KERNEL) !== /\.ko\b/.test(path));
    const byId = buildId
      ? await filesIn(`/usr/lib/debug/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`)
      : [];
    const candidates = [...byName, ...(name === KERNEL ? renamed : []), ...byId].slice(0, MOST_NAMESAKES);
    return (await Promise.all(candidates.map(unpacked))).filter((path) => elfMachine(path));
  };
}
