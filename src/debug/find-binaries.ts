import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import { elfMachine } from "../data/file-start.js";
import { filesBelow } from "../data/files-below.js";
import { notElf } from "./binary.js";
import type { RunTool } from "./tools.js";

export const KERNEL = "vmlinux";
const UNPACKERS: Record<string, string> = { xz: "xz", gz: "gzip", zst: "zstd" };

/** Returns the candidate files for the kernel, module or program of this name, likeliest first. */
export type FindBinaries = (name: string) => Promise<string[]>;

/** The name by which a crash report refers to a file. A module's dashes become underscores. */
export function nameOf(path: string): string {
  const name = basename(path)
    .replace(/\.(?:xz|gz|zst)$/, "")
    .replace(/\.debug$/, "");
  if (name.endsWith(".ko")) return name.slice(0, -3).replaceAll("-", "_");
  return /^vmlinux(?:-[\w.+~-]+)?$/.test(name) ? KERNEL : name;
}

const unpackerOf = (path: string): string | undefined => UNPACKERS[/\.(xz|gz|zst)$/.exec(path)?.[1] ?? ""];
const isBinary = (path: string): boolean => Boolean(elfMachine(path) || (unpackerOf(path) && existsSync(path)));

/** Searches these paths recursively. They are listed once, on the first lookup. */
function findBelow(paths: string[]): FindBinaries {
  let listing: Promise<string[]> | undefined;
  return async (name) => {
    listing ??= Promise.all(paths.map(filesBelow)).then((lists) => lists.flatMap((files) => files ?? []));
    const files = (await listing).filter((path) => nameOf(path) === name && isBinary(path));
    // Shortest path first: a build folder also has a vmlinux under arch/, which is only the decompressor.
    return files.sort((a, b) => a.length - b.length);
  };
}

/** Looks among the user's paths. A file that was given by itself may have been renamed, so it is always a candidate. */
export function findAmong(given: string[]): FindBinaries {
  const paths = given.map((path) => resolve(path));
  const files = paths.filter((path) => !statSync(path, { throwIfNoEntry: false })?.isDirectory());
  const unusable = files.find((path) => !isBinary(path));
  if (unusable) throw notElf(unusable);
  const below = findBelow(paths);
  return async (name) => [...(await below(name)), ...files];
}

/** Searches the kernel debug packages of Debian, Ubuntu, Fedora and SUSE, and a locally built kernel's build folder. */
export function findInstalled(release: string): FindBinaries {
  if (!/^\d[\w.+~-]*$/.test(release)) return async () => [];
  const folders = [`/usr/lib/debug/lib/modules/${release}`, `/usr/lib/debug/usr/lib/modules/${release}`];
  const kernels = [
    `/usr/lib/debug/boot/vmlinux-${release}`,
    `/usr/lib/debug/boot/vmlinux-${release}.debug`,
    ...folders.flatMap((folder) => [`${folder}/vmlinux`, `${folder}/vmlinux.debug`]),
    `/lib/modules/${release}/build/vmlinux`,
  ];
  const below = findBelow(folders);
  return async (name) => {
    const files = name === KERNEL ? kernels.filter(isBinary) : await below(name);
    return files.map((path) => realpathSync(path));
  };
}

export const findById = (buildId: string): string[] =>
  [`/usr/lib/debug/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`].filter(isBinary);

/** Gives a path that binutils can read, which for a compressed file is that of a copy in `scratch`. */
export function unpackInto(scratch: () => Promise<string>, run: RunTool): (path: string) => Promise<string> {
  let count = 0;
  return async (path) => {
    const unpacker = unpackerOf(path);
    if (!unpacker) return path;
    const copy = join(await scratch(), String(count++));
    const { status, output } = await run(["sh", "-c", '"$0" -dc <"$1" >"$2"', unpacker, path, copy]);
    if (status === 0) return copy;
    const remedy = status === 127 ? `Install ${unpacker}, or unpack it yourself.` : "Get a whole copy of it.";
    throw new CallerError("bad-input", `${path} cannot be unpacked: ${output.trim()}.`, remedy);
  };
}
