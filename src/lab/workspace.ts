import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type ProcessOptions, type ProcessResult, runProcess } from "../data/process.js";
import { isInside, isVisible, type Mount, sandboxCommand } from "./sandbox.js";

const PARTS = ["src", "out", "guest", "scratch", "ccache"] as const;
export type Part = (typeof PARTS)[number];

/** Where distributions keep the links that put ccache in front of every compiler. */
const CCACHE_FOLDERS = ["/usr/lib/ccache/bin", "/usr/lib/ccache", "/usr/lib64/ccache"];
const KEPT_VARIABLES = /^(\w+SAN_OPTIONS|CCACHE_DISABLE)$/;

export interface Confinement {
  sandboxed: boolean;
  /** Whether commands get the user's whole environment. */
  inheritsEnvironment: boolean;
  /** Host paths that the sandbox may read. */
  expose: string[];
  /** Whether files that a command names are mounted in the sandbox too. False for a worker's untrusted jobs. */
  exposesNamedFiles: boolean;
}

export interface CommandOptions extends Omit<ProcessOptions, "cwd"> {
  cwd: Part;
  writable: Part[];
  /** The part of the command that the user wrote, which is searched for input files to mount. */
  userText?: string;
  devices?: string[];
  /** Further host paths to mount read-only, which Faultline knows that the command needs. */
  readable?: string[];
}

/** The folders of one build tree, and the one way to run a command on them. */
export interface Workspace {
  hostPath(part: Part): string;
  /** A folder's path as commands see it. In the sandbox it is the same for every tree, so ccache serves them all. */
  path(part: Part): string;
  /** Translates a host path in one of the tree's folders to the path that commands see. Any other is unchanged. */
  inside(hostFile: string): string;
  outside(file: string): string;
  /** A folder in RAM that only one command and its children see, and that goes when they end. Needs the sandbox. */
  ramFolder: string | undefined;
  run(argv: string[], options: CommandOptions): Promise<ProcessResult>;
}

export function searchPath({ sandboxed, expose }: Pick<Confinement, "sandboxed" | "expose">): string[] {
  const folders = (process.env.PATH ?? "/usr/bin:/bin").split(delimiter).filter(Boolean);
  return sandboxed ? folders.filter((folder) => isVisible(folder, expose)) : folders;
}

/** Tools such as depmod and mkfs lie outside an ordinary user's path. */
export const SYSTEM_FOLDERS = ["/usr/sbin", "/usr/bin", "/sbin", "/bin"];

export function findTool(name: string, folders: string[]): string | undefined {
  const candidates = name.includes("/") ? [name] : folders.map((folder) => join(folder, name));
  return candidates.find((path) => isUsable(path, constants.X_OK));
}

function isUsable(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function namedFiles(text: string): string[] {
  const paths = [...text.matchAll(/["'](\/[^"']+)["']|(?<![\w./])(\/[^\s"';|&<>(),]+)/g)];
  const files = paths.map(([, quoted, bare]) => quoted ?? bare ?? "");
  return files.filter((path) => !/^\/(proc|sys|dev)\//.test(path) && isUsable(path, constants.R_OK));
}

export function openWorkspace(
  folder: string,
  ccache: { folder: string; bytes: number },
  confinement: Confinement,
): Workspace {
  const { sandboxed, inheritsEnvironment, expose, exposesNamedFiles } = confinement;
  const hostPath = (part: Part): string => (part === "ccache" ? ccache.folder : join(folder, part));
  const path = (part: Part): string => (sandboxed ? `/build/${part}` : hostPath(part));

  function translate(file: string, from: typeof path, to: typeof path): string {
    const part = PARTS.find((name) => isInside(file, from(name)));
    return part ? to(part) + file.slice(from(part).length) : file;
  }

  function environment(writable: Part[]): NodeJS.ProcessEnv {
    const kept = Object.entries(process.env).filter(([name]) => inheritsEnvironment || KEPT_VARIABLES.test(name));
    const ccacheLinks = writable.includes("ccache") ? CCACHE_FOLDERS.filter(existsSync).slice(0, 1) : [];
    return {
      // Drop GIT_ variables: a git hook's GIT_DIR would lead a build's own git commands to the user's checkout.
      ...Object.fromEntries(kept.filter(([name]) => !name.startsWith("GIT_"))),
      ...(inheritsEnvironment ? {} : { HOME: sandboxed ? "/tmp" : path("out") }),
      PATH: [...ccacheLinks, ...searchPath(confinement)].join(delimiter),
      LC_ALL: "C",
      GIT_CEILING_DIRECTORIES: dirname(path("src")),
      CCACHE_DIR: path("ccache"),
      // In direct mode, ccache would miss a new header that shadows one later in the include path.
      CCACHE_NODIRECT: "1",
      CCACHE_MAXSIZE: `${Math.ceil(ccache.bytes / 1e6)}M`,
    };
  }

  function run(argv: string[], options: CommandOptions): Promise<ProcessResult> {
    const { cwd, writable, userText = "", devices = [], readable = [], ...rest } = options;
    const env = { ...environment(writable), ...options.env };
    if (!sandboxed) return runProcess(argv, { ...rest, env, cwd: hostPath(cwd) });

    const named = exposesNamedFiles ? namedFiles(userText).filter((file) => !isVisible(file, expose)) : [];
    const parts = PARTS.filter((part) => part !== "ccache" || writable.includes(part));
    const mounts: Mount[] = [
      ...[...expose, ...named, ...readable].map((from): Mount => ({ from, to: from, access: "read" })),
      ...devices.map((from): Mount => ({ from, to: from, access: "device" })),
      ...parts.map(
        (part): Mount => ({ from: hostPath(part), to: path(part), access: writable.includes(part) ? "write" : "read" }),
      ),
    ];
    const [bwrap = "", ...args] = sandboxCommand(argv, path(cwd), mounts);
    const program = findTool(bwrap, searchPath({ sandboxed: false, expose })) ?? bwrap;
    return runProcess([program, ...args], { ...rest, env, cwd: folder });
  }

  return {
    hostPath,
    path,
    inside: (file) => translate(file, hostPath, path),
    outside: (file) => translate(file, path, hostPath),
    ramFolder: sandboxed ? "/tmp" : undefined,
    run,
  };
}
