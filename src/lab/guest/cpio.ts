import { constants, readFileSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import { digest } from "../cache/records.js";

/** A file, folder, link or device node in the guest. Mode 0 tells the guest's init to remove the path. */
export interface Entry {
  /** From the guest's root, without the leading slash. */
  path: string;
  mode: number;
  /** Changes when the content does. */
  version: string;
  size: number;
  read(): Buffer;
  device?: [major: number, minor: number];
}

/** As with a merged /usr, these are symlinks to /usr/bin, so a program is found under any of its paths. */
export const PROGRAM_FOLDERS = ["bin", "sbin", "usr/sbin"];

function guestPath(path: string): string {
  const relative = posix.normalize(path).replace(/^\//, "");
  const folder = PROGRAM_FOLDERS.find((name) => relative.startsWith(`${name}/`));
  return folder ? `usr/bin${relative.slice(folder.length)}` : relative;
}

export function entry(path: string, mode: number, content: string | Buffer = ""): Entry {
  const data = Buffer.from(content);
  const version = digest(mode, data.toString("latin1"));
  return { path: guestPath(path), mode, version, size: data.length, read: () => data };
}

export const folder = (path: string, mode = 0o755): Entry => entry(path, constants.S_IFDIR | mode);
export const link = (path: string, target: string): Entry => entry(path, constants.S_IFLNK | 0o777, target);
export const file = (path: string, text: string, mode = 0o644): Entry => entry(path, constants.S_IFREG | mode, text);

/** A file of the host, which is read only if it has to be sent. */
export function hostFile(path: string, source: string): Entry {
  const { mode, size, mtimeMs } = statSync(source);
  return { path: guestPath(path), mode, version: `${size} ${mtimeMs}`, size, read: () => readFileSync(source) };
}

/** Deduplicates entries by path (the last wins), adds missing parent folders, and sorts parents first. */
export function complete(entries: Entry[]): Entry[] {
  const byPath = new Map(entries.map((each) => [each.path, each]));
  for (const path of byPath.keys()) {
    const parent = posix.dirname(path);
    if (parent !== "." && !byPath.has(parent)) byPath.set(parent, folder(parent));
  }
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Writes the "newc" cpio format, and returns its length. The cpio program could add device nodes only as root. */
export async function writeArchive(path: string, entries: Entry[]): Promise<number> {
  const padding = (length: number): Buffer => Buffer.alloc(-length & 3);
  const archive = await open(path, "wx");
  let length = 0;
  try {
    for (const [index, { path: name, mode, read, device = [0, 0] }] of [...entries, entry("TRAILER!!!", 0)].entries()) {
      const data = read();
      // inode, mode, owner, group, links, time, size, the file system's device, the node's device, name size, checksum
      const fields = [index + 1, mode, 0, 0, 1, 0, data.length, 0, 0, ...device, Buffer.byteLength(name) + 1, 0];
      const header = Buffer.from(
        `070701${fields.map((field) => field.toString(16).padStart(8, "0")).join("")}${name}\0`,
      );
      length += (await archive.writev([header, padding(header.length), data, padding(data.length)])).bytesWritten;
    }
  } finally {
    await archive.close();
  }
  return length;
}
