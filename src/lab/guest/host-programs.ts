import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { elfMachine } from "../../data/file-start.js";
import { isInside, isVisible } from "../sandbox.js";
import { type Confinement, findTool, SYSTEM_FOLDERS, searchPath, type Workspace } from "../workspace.js";
import { type Entry, hostFile, link } from "./cpio.js";

/** What a program reads besides its libraries, given its real path. */
const DATA: [name: RegExp, paths: (program: string) => string[]][] = [
  [/^python\d/, (program) => [join(dirname(program), "../lib", basename(program))]],
  [/^perl/, () => ["/usr/share/perl", "/usr/lib/x86_64-linux-gnu/perl-base", "/usr/lib/aarch64-linux-gnu/perl-base"]],
  [/^mke2fs$/, () => ["/etc/mke2fs.conf"]],
  [/^(ip|tc)$/, () => ["/etc/iproute2", "/usr/share/iproute2"]],
];
const UNNEEDED_DATA = /\/python[\d.]+\/(test|idlelib|config-[^/]*|site-packages)$/;
/** glibc loads this with dlopen to end a thread, so ldd does not list it. */
const LOADED_LATE = "libgcc_s.so.1";
const MOST_BYTES = 2 ** 30;

/** Finds a host program, preferring the distribution's: a version manager's wrapper would not work in the guest. */
export function findProgram(name: string): string | undefined {
  return findTool(name, [...SYSTEM_FOLDERS, ...searchPath({ sandboxed: false, expose: [] })]);
}

function filesOf(path: string, depth = 0): string[] {
  const status = statSync(path, { throwIfNoEntry: false });
  if (status?.isFile()) return [path];
  // The depth limit stops a symlink loop.
  if (!status?.isDirectory() || UNNEEDED_DATA.test(path) || depth > 16) return [];
  return readdirSync(path).flatMap((name) => filesOf(join(path, name), depth + 1));
}

export interface HostAccess {
  workspace: Workspace;
  confinement: Confinement;
}

/** Whether a host file may be copied into the guest. On a worker, a job gets only what its sandbox can already see. */
export function mayRead({ workspace, confinement }: HostAccess, path: string): boolean {
  const real = realpathSync(path);
  const isOwn = isInside(real, realpathSync(dirname(workspace.hostPath("src"))));
  return confinement.exposesNamedFiles || isOwn || isVisible(real, confinement.expose);
}

/** The shared libraries of these files, at the paths where the guest's loader will look. */
export async function librariesOf(access: HostAccess, files: string[]): Promise<Entry[]> {
  const { workspace, confinement } = access;
  const programs = files.filter((path) => elfMachine(path) !== undefined);
  if (programs.length === 0) return [];
  const inside = programs.map(workspace.inside);
  const readable = programs.filter((path) => path === workspace.inside(path) && !isVisible(path, confinement.expose));
  // ldd runs the program's loader, so it stays in the sandbox.
  const { output } = await workspace.run(["ldd", ...inside], { cwd: "guest", writable: [], readable, seconds: 120 });
  const found = [...output.matchAll(/^\s+(?:\S+ => )?(\/.*) \(0x[0-9a-f]+\)$/gm)].map(([, path = ""]) => path);
  const late = found
    .filter((path) => basename(path).startsWith("libc.so"))
    .map((path) => join(dirname(path), LOADED_LATE));
  return [...new Set([...found, ...late])]
    .filter((path) => existsSync(workspace.outside(path)) && mayRead(access, workspace.outside(path)))
    .map((path) => hostFile(path, workspace.outside(path)));
}

/** The programs, files and folders that the user named, each at its own path, with what they need to run. */
export async function hostEntries(
  access: HostAccess,
  names: string[],
): Promise<{ entries: Entry[]; commands: string[] }> {
  const found = names.map((name) => {
    const path = name.includes("/") ? name : findProgram(name);
    if (path && existsSync(path) && mayRead(access, path)) return path;
    const remedy = access.confinement.exposesNamedFiles
      ? "Install it, or give its path."
      : "Install it there, or --expose it.";
    throw new CallerError("not-found", `${name} is wanted in the guest, and was not found on this machine.`, remedy);
  });
  const programs = found.filter((path) => findTool(path, []));
  const data = programs.flatMap((path) => {
    const real = realpathSync(path);
    return DATA.flatMap(([name, paths]) => (name.test(basename(real)) ? paths(real) : []));
  });
  const files = [...found, ...data].flatMap((path) => filesOf(path)).filter((path) => mayRead(access, path));
  const entries = files.map((path) => hostFile(path, path));
  if (entries.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES)
    throw new CallerError(
      "too-large",
      "What --with names is over 1 GiB.",
      "Put it in an image, and give that with --disk.",
    );

  const elsewhere = programs.filter((path) => !SYSTEM_FOLDERS.includes(dirname(path)));
  const links = elsewhere.map((path) => link(`usr/bin/${basename(path)}`, path));
  const loadable = files.filter((path) => programs.includes(path) || /\.so(\.|$)/.test(path) || findTool(path, []));
  return {
    entries: [...entries, ...links, ...(await librariesOf(access, loadable))],
    commands: programs.map((path) => basename(path)),
  };
}
