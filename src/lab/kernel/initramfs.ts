import { readFileSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { packageFile } from "../../data/package-file.js";
import { digest } from "../cache/records.js";
import { firstError } from "../review/diagnostics.js";
import type { Workspace } from "../workspace.js";
import type { Toolchain } from "./toolchain.js";

export const INITRAMFS = "initramfs.cpio";

interface Entry {
  name: string;
  mode: number;
  data?: Buffer;
  device?: [major: number, minor: number];
}

const SKELETON: Entry[] = [
  ...["dev", "proc", "sys", "tmp", "root", "mnt", "etc"].map((name) => ({ name, mode: 0o040777 })),
  { name: "dev/console", mode: 0o020600, device: [5, 1] },
  { name: "dev/kmsg", mode: 0o020644, device: [1, 11] },
  { name: "dev/null", mode: 0o020666, device: [1, 3] },
];

/** GCC 14 and 15 refuse by default what older reproducers are full of: undeclared functions, and their own `bool`. */
const COMPILER_FLAGS = ["-O2", "-pthread", "-static", "-s", "-w", "-std=gnu11", "-fpermissive"];

export const initSource = (): string => readFileSync(packageFile("guest/init.c"), "utf8");

/** Compiles our init and the reproducer into the workspace's initramfs, unless it already holds these two. */
export async function makeInitramfs(
  workspace: Workspace,
  toolchain: Toolchain,
  reproducer: string,
  signal: AbortSignal | undefined,
): Promise<void> {
  const folder = workspace.hostPath("guest");
  const init = initSource();
  const stamp = digest(init, reproducer, toolchain, COMPILER_FLAGS);
  if (stamp === (await readFile(join(folder, "stamp"), "utf8").catch(() => ""))) return;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);

  const compiler = `${toolchain.crossPrefix}gcc`;
  async function compile(name: string, source: string, failure: (reason: string) => Error): Promise<Entry> {
    await writeFile(join(folder, `${name}.c`), source);
    const argv = [compiler, ...COMPILER_FLAGS, "-o", name, `${name}.c`, "-lm"];
    const { status, output } = await workspace.run(argv, { cwd: "guest", writable: ["guest"], seconds: 600, signal });
    if (status !== 0) throw failure(firstError(output));
    return { name, mode: 0o100755, data: await readFile(join(folder, name)) };
  }
  const noLibrary = (reason: string): Error =>
    new EnvironmentError(
      "missing-tool",
      `${compiler} cannot link a static program: ${reason}.`,
      "Install its C library: libc6-dev, or libc6-dev-arm64-cross for arm64.",
    );
  const badReproducer = (reason: string): Error =>
    new CallerError(
      "bad-reproducer",
      `The reproducer does not compile: ${reason}.`,
      "Give one C file with a main function.",
    );

  const programs = [await compile("init", init, noLibrary), await compile("repro", reproducer, badReproducer)];
  await writeFile(join(folder, INITRAMFS), archive([...SKELETON, ...programs]));
  await writeFile(join(folder, "stamp"), stamp);
}

/** The "newc" cpio format. The cpio program could add device nodes only if we were root. */
function archive(entries: Entry[]): Buffer {
  const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);
  const trailer: Entry = { name: "TRAILER!!!", mode: 0 };
  const blocks = [...entries, trailer].flatMap(({ name, mode, data = Buffer.alloc(0), device = [0, 0] }, index) => {
    // inode, mode, owner, group, links, time, size, the file system's device, the node's device, name size, checksum
    const fields = [index + 1, mode, 0, 0, 1, 0, data.length, 0, 0, ...device, name.length + 1, 0];
    const header = fields.map((field) => field.toString(16).padStart(8, "0")).join("");
    return [padded(Buffer.from(`070701${header}${name}\0`)), padded(data)];
  });
  return Buffer.concat(blocks);
}
