import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { git } from "../../data/git/git.js";
import { ObjectReader } from "../../data/git/object-reader.js";

/** A revision of Linux, read from git's objects. */
export interface KernelTree {
  folder: string;
  commit: string;
  /** Its regular files. */
  files: ReadonlyMap<string, { blob: string; executable: boolean }>;
  read(path: string): Promise<Buffer>;
  close(): void;
}

const BUILD_FILE = /(?:^|\/)(?:Kconfig|Kbuild|Makefile)[^/]*$|\.(?:mk|kconfig)$/;
const UNSAFE_PATH = /(?:^|\/)(?:\.\.?|\.git|)(?:\/|$)/;

export const isBuildFile = (path: string): boolean => BUILD_FILE.test(path);

export async function openKernelTree(folder: string, commit: string): Promise<KernelTree> {
  const listed = await git(folder, ["ls-tree", "-r", "-z", "--full-tree", commit]);
  const files = new Map<string, { blob: string; executable: boolean }>();
  for (const entry of listed.split("\0")) {
    const [, mode, blob, path] = /^(100\d{3}) blob (\w+)\t(.+)/.exec(entry) ?? [];
    if (blob && path && !UNSAFE_PATH.test(path)) files.set(path, { blob, executable: mode === "100755" });
  }
  if (!files.has("Kconfig") || !files.has("scripts/kconfig/Makefile")) {
    const problem = `${folder} is not a Linux tree: it has no Kconfig or no scripts/kconfig.`;
    throw new CallerError("bad-input", problem, "Give --repo a clone of Linux.");
  }
  const reader = new ObjectReader(folder, "contents");
  async function read(path: string): Promise<Buffer> {
    const object = await reader.read(files.get(path)?.blob ?? "");
    if (object) return object.content;
    const remedy = "In a partial clone, check the revision out once, which fetches its files.";
    throw new EnvironmentError("tool-failed", `${folder} lacks the contents of ${path}.`, remedy);
  }
  return { folder, commit, files, read, close: () => reader.close() };
}

/** The text of every Kconfig file and makefile. */
export async function readBuildFiles(tree: KernelTree): Promise<Map<string, string>> {
  const paths = [...tree.files.keys()].filter(isBuildFile);
  return new Map(await Promise.all(paths.map(async (path) => [path, String(await tree.read(path))] as const)));
}
