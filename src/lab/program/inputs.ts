import { createHash } from "node:crypto";
import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import { isCompiled } from "../../data/file-start.js";
import type { ReproducerRun } from "../harness.js";
import { isSource } from "../review/policy.js";

/** Build artifacts that a command such as `make check` reads. They change with the source, so they are not inputs. */
const BUILD_RECORD = /\.(?:d|Pl?o|l[ao]|gc(?:da|no)|cmake|make|ninja\w*)$|(?:^|\/)CMakeFiles\//;
const MOST_FILES = 1000;
const MOST_BYTES = 64 * 2 ** 20;

/** Hashes a run's input files: those that it opened, that predate it, and that are neither source nor compiled. */
export async function describeInputs(
  tree: string,
  files: Map<string, boolean>,
  builtAt: number,
): Promise<ReproducerRun["inputs"]> {
  const inputs: [string, { hash: string; read: boolean }][] = [];
  const candidates = [...files].filter(([path]) => !isSource(path) && !BUILD_RECORD.test(path));
  for (const [path, read] of candidates.slice(0, MOST_FILES)) {
    const status = await lstat(join(tree, path)).catch(() => undefined);
    if (!status?.isFile() || status.mtimeMs > builtAt || status.size > MOST_BYTES) continue;
    const bytes = await readFile(join(tree, path)).catch(() => undefined);
    if (!bytes || isCompiled(join(tree, path))) continue;
    inputs.push([path, { hash: createHash("sha256").update(bytes).digest("hex"), read }]);
  }
  return Object.fromEntries(inputs);
}
