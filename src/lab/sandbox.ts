import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { runProcess } from "../data/process.js";

/** All of the host that a sandbox sees: programs, libraries, headers, and what the loader needs from /etc. */
const SYSTEM_PATHS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"],
  ...["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d"].map((name) => `/etc/${name}`),
];

export interface Mount {
  from: string;
  to: string;
  access: "read" | "write" | "device";
}

const BIND = { read: "--ro-bind", write: "--bind", device: "--dev-bind" };

export const isInside = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

export function isVisible(path: string, exposed: string[]): boolean {
  if (exposed.some((folder) => isInside(path, folder))) return true;
  return SYSTEM_PATHS.some((folder) => isInside(path, folder)) && !isInside(path, homedir());
}

/** The bubblewrap command that runs `argv` with no network, no capabilities, and only the system and these mounts. */
export function sandboxCommand(argv: string[], cwd: string, mounts: Mount[]): string[] {
  const home = homedir();
  const homeInSystem = SYSTEM_PATHS.some((folder) => home.startsWith(`${folder}/`)) && existsSync(home);
  return [
    ...["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...SYSTEM_PATHS.flatMap((path) => ["--ro-bind-try", path, path]),
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/var/tmp"],
    ...(homeInSystem ? ["--tmpfs", home] : []),
    ...mounts.flatMap(({ from, to, access }) => [BIND[access], from, to]),
    ...["--chdir", cwd, "--", ...argv],
  ];
}

/** Whether bubblewrap is installed and allowed to make namespaces, which many containers forbid. */
export async function sandboxWorks(): Promise<boolean> {
  const { status } = await runProcess(sandboxCommand(["/bin/sh", "-c", ":"], "/", []), { seconds: 60 });
  return status === 0;
}
