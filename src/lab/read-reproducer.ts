import { constants } from "node:fs";
import { readdir, readFile, readlink, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import type { GuestFile } from "../contract/validation.js";
import { elfMachine } from "../data/file-start.js";
import { readText } from "../data/read-text.js";
import { buildKselftest, isKselftest } from "./kselftest.js";
import { quote } from "./shell-quote.js";

const FILE_LIMIT = { bytes: 32 * 2 ** 20, remedy: "Give a config, a C file or a script." };
const FOLDER_LIMIT = { bytes: 128 * 2 ** 20, files: 10_000 };

export interface Reproducer {
  /** C source, or a script with #!. */
  reproducer: string;
  files?: GuestFile[] | undefined;
}

/** A text file of the user's, with Unix line ends. */
export async function readLines(path: string): Promise<string> {
  const { text } = await readText(path, FILE_LIMIT);
  return `${text.replaceAll("\r\n", "\n").trimEnd()}\n`;
}

/** A program's input, byte for byte, in base64. */
export async function readInput(path: string): Promise<string> {
  const status = await stat(path).catch(() => undefined);
  if (status?.isFile() && status.size <= FILE_LIMIT.bytes) return readFile(path, "base64");
  const remedy = "Give the program's input as one file, or name the files in --run.";
  throw new CallerError("bad-reproducer", `${path} is no file of at most ${FILE_LIMIT.bytes / 2 ** 20} MiB.`, remedy);
}

/** Reads a reproducer: C, a script, a binary, a folder or a kselftest. All but C become a script and its files. */
export async function readReproducer(path: string): Promise<Reproducer> {
  const status = await stat(path).catch(() => undefined);
  if (status?.isDirectory() && !(isKselftest(path) && !(await stat(join(path, "run")).catch(() => undefined))))
    return readFolder(path);
  if (status && isKselftest(path)) return buildKselftest(resolve(path), filesBelow);
  if (status && elfMachine(path)) {
    const files = [fileOf(basename(path), constants.S_IFREG | 0o755, await readFile(path))];
    return { reproducer: `#!/bin/sh\nexec ./${quote(basename(path))}\n`, files };
  }

  const text = await readLines(path);
  if (text.trimStart().startsWith("#!")) return { reproducer: text.trimStart() };
  const isC = /\bmain\s*\(|^\s*#\s*include\b/m.test(text);
  const syzCalls = /^(r\d+ = )?[a-z]\w*(\$\w+)?\(.*\)( \(\w+.*\))?$/m;
  if (!isC && syzCalls.test(text) && !path.endsWith(".sh")) {
    throw new CallerError(
      "bad-input",
      `${path} is a syz-language program, which only syzkaller's executor can run.`,
      "Give the C reproducer from the same bug, or make one with `syz-prog2c -prog FILE`.",
    );
  }
  return { reproducer: path.endsWith(".sh") ? `#!/bin/sh\n${text}` : text };
}

const fileOf = (path: string, mode: number, data: Buffer): GuestFile => ({ path, mode, data: data.toString("base64") });

async function readFolder(folder: string): Promise<Reproducer> {
  const files = await filesBelow(folder);
  const run = files.find(({ path }) => path === "run");
  if (!run || (run.mode & constants.S_IFMT) === constants.S_IFDIR) {
    const remedy = "Add an executable named run, or give the reproducer's own file.";
    throw new CallerError("bad-reproducer", `The folder ${folder} holds no file named run.`, remedy);
  }
  // An archive or Windows may have dropped the execute bit or changed the line endings, so both are restored.
  run.mode |= 0o111;
  if ((run.mode & constants.S_IFMT) === constants.S_IFREG && !elfMachine(join(folder, "run")))
    run.data = Buffer.from((await readLines(join(folder, "run"))).trimStart()).toString("base64");
  return { reproducer: "#!/bin/sh\nexec ./run\n", files };
}

async function filesBelow(top: string): Promise<GuestFile[]> {
  const files: GuestFile[] = [];
  let bytes = 0;
  async function visit(folder: string): Promise<void> {
    const entries = await readdir(join(top, folder), { withFileTypes: true });
    for (const entry of entries.filter(({ name }) => name !== ".git").sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      const size = entry.isFile() ? await stat(join(top, path)) : undefined;
      bytes += size?.size ?? 0;
      if (bytes > FOLDER_LIMIT.bytes || files.length >= FOLDER_LIMIT.files) {
        const problem = `${top} holds over ${FOLDER_LIMIT.bytes / 2 ** 20} MiB or ${FOLDER_LIMIT.files} files.`;
        throw new CallerError("too-large", problem, "Give a large image with --disk, and other data with --with.");
      }
      if (size) files.push(fileOf(path, size.mode, await readFile(join(top, path))));
      if (entry.isSymbolicLink())
        files.push(fileOf(path, constants.S_IFLNK | 0o777, await readlink(join(top, path), "buffer")));
      if (entry.isDirectory()) {
        files.push(fileOf(path, constants.S_IFDIR | 0o755, Buffer.alloc(0)));
        await visit(path);
      }
    }
  }
  await visit("");
  return files;
}
