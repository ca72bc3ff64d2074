import { closeSync, openSync, readSync, statSync } from "node:fs";

/** A file's first bytes, padded with zeros. Anything but a regular file gives only zeros. */
function startOf(path: string): Buffer {
  const start = Buffer.alloc(20);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return start;
  const descriptor = openSync(path, "r");
  readSync(descriptor, start, 0, start.length, 0);
  closeSync(descriptor);
  return start;
}

/** An ELF file's `e_machine`; undefined for any other file. */
export function elfMachine(path: string): number | undefined {
  const start = startOf(path);
  return start.toString("latin1", 0, 4) === "\x7fELF" ? start.readUInt16LE(18) : undefined;
}

/** Whether it is an object file, a program, a library or an archive of objects. */
export const isCompiled = (path: string): boolean =>
  elfMachine(path) !== undefined || /^!<(?:arch|thin)>/.test(startOf(path).toString("latin1"));
