import { readdir, readFile, rm, stat } from "node:fs/promises";
import { basename, dirname, join, normalize } from "node:path";
import { listBuilt, readBuilt } from "../built-files.js";

export interface KernelObject {
  /** Relative to the output folder. */
  path: string;
  /** The shell command that last compiled it. */
  command: string;
  /** The text of its .cmd file, which names the source and every file that it included. */
  text: string;
}

/** Reads the .cmd file that kbuild saved for an object, or for any other target. */
export async function readObject(out: string, record: string): Promise<KernelObject | undefined> {
  const text = await readBuilt(out, record);
  const [, path, command] = /^(?:saved)?cmd_(\S+) := (.*)/.exec(text) ?? [];
  return path && command ? { path, command, text } : undefined;
}

export function isMadeFrom({ text }: KernelObject, source: string): boolean {
  const name = basename(source);
  // A header may be looked for in every object of the build, so most are ruled out before their text is split.
  if (!text.includes(name)) return false;
  return text.split(/\s+/).some((word) => word.endsWith(name) && `/${normalize(word)}`.endsWith(`/${source}`));
}

/** The objects that a C file went into, by kbuild's .cmd files. Another C file may include it, as in kernel/sched. */
export async function objectsOf(out: string, source: string): Promise<KernelObject[]> {
  const folder = join(out, dirname(source));
  const own = `.${basename(source, ".c")}.o.cmd`;
  const all = (await readdir(folder).catch(() => [])).filter((name) => /^\..*\.o\.cmd$/.test(name));
  const records = (all.includes(own) ? [own] : all).map((name) => join(dirname(source), name));
  return objectsUsing(out, source, records, Number.POSITIVE_INFINITY);
}

/** Up to `most` objects that include a header, starting with any named after it. */
export async function objectsIncluding(out: string, header: string, most: number): Promise<KernelObject[]> {
  const records = (await listBuilt(out)).filter((path) => path.endsWith(".o.cmd"));
  const isNamesake = (path: string): boolean => basename(path) === `.${basename(header, ".h")}.o.cmd`;
  return objectsUsing(out, header, [...new Set([...records.filter(isNamesake), ...records])], most);
}

async function objectsUsing(out: string, source: string, records: string[], most: number): Promise<KernelObject[]> {
  const objects: KernelObject[] = [];
  for (const name of records) {
    if (objects.length >= most) break;
    const object = await readObject(out, name);
    if (object && isMadeFrom(object, source)) objects.push(object);
  }
  return objects;
}

/** The compiler's part of a saved command, writing `output`.o and `output`.d instead; undefined if it is unusual. */
export function compilerCommand({ path, command }: KernelObject, output: string): string | undefined {
  const [compile = ""] = command.split(/\s;\s/);
  // `$` is make's escape, which a shell would read differently.
  if (!compile.includes(` -c -o ${path} `) || compile.includes("$")) return undefined;
  // It still writes dependencies, or ccache would not give the result to make's own command.
  return compile.replace(/( -Wp,-M?MD,)\S+/, `$1${output}.d`).replace(` -c -o ${path} `, ` -c -o ${output}.o `);
}

/**
 * Makes kbuild redo the targets that a killed build left half-written, which make would take for finished. Kbuild saves
 * a .cmd file after making its target, so these are the targets that are newer than their .cmd files.
 */
export async function removeHalfWritten(out: string): Promise<void> {
  for (const record of await listBuilt(out)) {
    const [, name] = /^\.(.+)\.cmd$/.exec(basename(record)) ?? [];
    if (!name) continue;
    const [saved, made] = await Promise.all(
      [record, join(dirname(record), name)].map((path) => stat(join(out, path)).catch(() => undefined)),
    );
    // Removing the .cmd file, which may itself be truncated, makes kbuild rebuild the target.
    const torn = saved && !(await readFile(join(out, record), "utf8")).endsWith("\n");
    if (torn || (saved && made && made.mtimeMs > saved.mtimeMs)) await rm(join(out, record));
  }
}

/**
 * Make compares only the times of the files that an object was last built from. So it does not notice that a source is
 * gone, or that a new header now hides one of the same name. This removes the objects that either could affect.
 */
export async function removeAffected(out: string, addedOrDeleted: string[]): Promise<void> {
  const names = new Set(addedOrDeleted.map((path) => basename(path)));
  for (const record of await listBuilt(out)) {
    const [, name] = /^\.(.+)\.cmd$/.exec(basename(record)) ?? [];
    if (!name) continue;
    const text = await readFile(join(out, record), "utf8").catch(() => "");
    const sources = text.slice(Math.max(0, text.indexOf("\nsource_"))).split(/\s+/);
    if (!sources.some((path) => names.has(path.slice(path.lastIndexOf("/") + 1)))) continue;
    for (const path of [join(dirname(record), name), record]) await rm(join(out, path), { force: true });
  }
}
