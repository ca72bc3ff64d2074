import { constants, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { EnvironmentError } from "../../contract/errors.js";
import type { GuestFile, KernelTarget } from "../../contract/validation.js";
import { elfMachine } from "../../data/file-start.js";
import { packageFile } from "../../data/package-file.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";
import type { Toolchain } from "../kernel/toolchain.js";
import { quote } from "../shell-quote.js";
import { compileInit, compileReproducer } from "./compile.js";
import { type Entry, entry, file, folder, hostFile, link, PROGRAM_FOLDERS } from "./cpio.js";
import { findProgram, type HostAccess, hostEntries, librariesOf } from "./host-programs.js";

const COVERED = "faultline/covered";

const SKELETON: Entry[] = [
  ...["dev", "proc", "sys", "root", "mnt", "run", "usr/bin"].map((path) => folder(path)),
  ...["tmp", "var/tmp"].map((path) => folder(path, 0o1777)),
  ...PROGRAM_FOLDERS.map((path) => link(path, "/usr/bin")),
  { ...entry("dev/console", constants.S_IFCHR | 0o600), device: [5, 1] },
  { ...entry("dev/kmsg", constants.S_IFCHR | 0o644), device: [1, 11] },
  { ...entry("dev/null", constants.S_IFCHR | 0o666), device: [1, 3] },
  file("etc/passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"),
  file("etc/group", "root:x:0:\nnogroup:x:65534:\n"),
  file("etc/hosts", "127.0.0.1 localhost\n::1 localhost\n"),
  link("etc/mtab", "/proc/self/mounts"),
  file("faultline/missing", "", 0o666),
];

/** Records a missing command. Busybox's shell and bash both call it, even if the script hides or ignores the error. */
const MISSING_COMMAND_HOOK = `command_not_found_handle() { echo "$1" >>/faultline/missing; echo "$1: not found" >&2; return 127; }`;

/** The part of the guest's file system that does not depend on the build. */
export interface Root {
  /** The files that a snapshot depends on: a change to any of them needs a new boot. */
  system: Entry[];
  reproducer: Entry[];
  /** Host programs that override the busybox applets of the same name. */
  commands: string[];
  hasShell: boolean;
}

/** The programs that the reproducer's scripts name on their first lines, other than the guest's own shell. */
function interpreters({ reproducer = "", files = [] }: KernelTarget): string[] {
  const started = /\bexec \.\/'?([^'\n]+)'?\n$/.exec(reproducer)?.[1];
  const scripts = files.filter(({ path }) => basename(path) === started).map(({ data }) => atob(data.slice(0, 256)));
  return [reproducer, ...scripts]
    .flatMap((text) => /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?(\S+)/.exec(text)?.[1] ?? [])
    .map((path) => basename(path))
    .filter((name) => !["sh", "ash", "busybox"].includes(name));
}

function findBusybox({ arch, hostPrograms = [] }: KernelTarget): string | undefined {
  const given = hostPrograms.find((path) => path.endsWith("/busybox"));
  const path = findProgram(given ?? "busybox");
  return path && elfMachine(path) === ARCHITECTURE_FACTS[arch].elfMachine ? path : undefined;
}

/** The shared libraries that a reproducer folder's programs need. The programs are written to disk for ldd. */
async function librariesOfFolder(access: HostAccess, files: GuestFile[]): Promise<Entry[]> {
  const programs = files.filter(({ data }) => atob(data.slice(0, 8)).startsWith("\x7fELF"));
  const copies = join(access.workspace.hostPath("guest"), "folder-programs");
  await rm(copies, { recursive: true, force: true });
  await mkdir(copies);
  const paths = programs.map((_, index) => join(copies, String(index)));
  await Promise.all(
    programs.map(({ data }, index) => writeFile(paths[index] ?? "", data, { encoding: "base64", mode: 0o755 })),
  );
  return librariesOf(access, paths);
}

export async function gatherRoot(
  access: HostAccess,
  target: KernelTarget,
  toolchain: Toolchain,
  signal?: AbortSignal,
): Promise<Root> {
  const { workspace } = access;
  const { reproducer = "", files = [] } = target;
  const isScript = reproducer.startsWith("#!");
  const busybox = findBusybox(target);
  if (!busybox && (isScript || target.swap || target.disks || target.prebuilt)) {
    const remedy =
      "Install it (apt install busybox-static), or give one for the guest's architecture with --with PATH/busybox.";
    throw new EnvironmentError(
      "missing-tool",
      `The guest needs a busybox for ${target.arch}, and none was found.`,
      remedy,
    );
  }
  const named = [...(target.hostPrograms ?? []).filter((path) => path !== busybox), ...interpreters(target)];
  const init = await compileInit(workspace, toolchain, signal);
  const [host, program, ofBusybox, ofFolder] = await Promise.all([
    hostEntries(access, [...new Set(named)]),
    isScript ? undefined : compileReproducer(workspace, toolchain, target, signal),
    librariesOf(access, busybox ? [busybox] : []),
    librariesOfFolder(access, files),
  ]);
  const shell = busybox
    ? [
        hostFile("bin/busybox", busybox),
        file("bin/sh", readFileSync(packageFile("guest/sh"), "utf8"), 0o755),
        ...ofBusybox,
      ]
    : [];
  return {
    system: [...SKELETON, hostFile("init", init), ...shell, ...host.entries],
    reproducer: [
      program ? hostFile("repro", program) : file("repro", reproducer, 0o755),
      ...files.map(({ path, mode, data }) => entry(`root/${path}`, mode, Buffer.from(data, "base64"))),
      ...ofFolder,
    ],
    commands: host.commands,
    hasShell: busybox !== undefined,
  };
}

/** The programs and libraries that a module's own build made, where the shell and the loader find them. */
export async function builtPrograms(
  access: HostAccess,
  executables: string[],
): Promise<{ entries: Entry[]; commands: string[] }> {
  const compiled = executables.filter((path) => elfMachine(path) !== undefined);
  const [libraries, programs] = [true, false].map((wanted) =>
    compiled.filter((path) => /\.so(\.|$)/.test(path) === wanted),
  );
  const entries = [
    ...(await librariesOf(access, compiled)).filter(({ path }) => !`/${path}`.startsWith(access.workspace.path("src"))),
    ...(programs ?? []).map((path) => hostFile(`usr/bin/${basename(path)}`, path)),
    ...(libraries ?? []).flatMap((path) => {
      const name = basename(path);
      // Programs ask for libfoo.so.1 where the file is libfoo.so.1.2.3.
      const short = /^.*\.so\.\d+(?=\.)/.exec(name)?.[0];
      return [hostFile(`usr/lib/${name}`, path), ...(short ? [link(`usr/lib/${short}`, name)] : [])];
    }),
  ];
  return { entries, commands: (programs ?? []).map((path) => basename(path)) };
}

/** The guest mounts over /tmp and /root, so this moves their files elsewhere, with a command that copies them back. */
export function uncover(entries: Entry[]): { entries: Entry[]; setup: string[] } {
  const isCovered = ({ path }: Entry): boolean => /^(tmp|root)\//.test(path);
  if (!entries.some(isCovered)) return { entries, setup: [] };
  const moved = entries.map((each) => (isCovered(each) ? { ...each, path: `${COVERED}/${each.path}` } : each));
  return { entries: [...moved, folder(`${COVERED}/tmp`, 0o1777)], setup: [`cp -a /${COVERED}/. /`] };
}

/** The startup file of every guest shell. Busybox's shell prefers its applets to PATH, so aliases override them. */
export function profile(commands: string[]): Entry {
  const aliases = ["sh", ...commands]
    .filter((name) => /^\w[\w.+-]*$/.test(name))
    .map((name) => `alias ${quote(`${name}=/bin/${name}`)}`);
  // An alias does not apply to a command that comes from a variable, so functions are defined too.
  const functions = commands
    .filter((name) => /^[a-z]\w*$/i.test(name))
    .map((name) => `${name}() { /bin/${name} "$@"; }`);
  return file("faultline/profile", `${[MISSING_COMMAND_HOOK, ...functions, ...aliases].join("\n")}\n`);
}
