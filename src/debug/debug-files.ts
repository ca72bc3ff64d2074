import { CallerError } from "../contract/errors.js";
import { type Binary, openBinary } from "./binary.js";
import { type FindBinaries, findById, findInstalled, KERNEL, nameOf } from "./find-binaries.js";
import type { RunTool } from "./tools.js";

/** A folder may contain builds of many versions, and trying each one spawns several processes. */
const MOST_TRIED = 32;

export interface Wanted {
  kind: "kernel" | "module" | "program";
  release: string | null;
  buildId: string | undefined;
}

/** Whether a file with a different name is the wanted binary, judging by its module name, ELF type or build id. */
function isRenamed(binary: Binary, name: string, { kind, buildId }: Wanted): boolean {
  if (kind === "module") return binary.modinfo.get("name") === name;
  return kind === "kernel" ? !binary.isModule : buildId !== undefined && binary.buildId === buildId;
}

const unlessCallers = (error: unknown): Promise<never> | undefined =>
  error instanceof CallerError ? undefined : Promise.reject(error);

/** Finds and opens the candidate files for a report's binaries. Each file is opened on demand, and only once. */
export class DebugFiles {
  private readonly opened = new Map<string, Promise<Binary>>();
  private readonly installed = new Map<string, FindBinaries>();

  constructor(
    private readonly run: RunTool,
    private readonly given: FindBinaries,
    private readonly unpack: (path: string) => Promise<string> = async (path) => path,
  ) {}

  private open(path: string): Promise<Binary> {
    const opening = this.opened.get(path) ?? this.unpack(path).then((readable) => openBinary(readable, this.run, path));
    this.opened.set(path, opening);
    return opening;
  }

  private async installedAs(name: string, { release, buildId }: Wanted): Promise<string[]> {
    const find = this.installed.get(release ?? "") ?? findInstalled(release ?? "");
    this.installed.set(release ?? "", find);
    return [...(await find(name)), ...(buildId ? findById(buildId) : [])];
  }

  /** Yields the candidates for a binary: the user's files first, then those of installed debug packages. */
  async *of(name: string, wanted: Wanted): AsyncGenerator<Binary> {
    const given = [...new Set(await this.given(name))].slice(0, MOST_TRIED);
    for (const path of given) {
      // Skip a .ko file when the kernel is wanted, and a vmlinux when anything else is.
      if (wanted.kind === "kernel" ? /\.ko\b/.test(path) : nameOf(path) === KERNEL) continue;
      const binary = await this.open(path);
      if (nameOf(path) === name || isRenamed(binary, name, wanted)) yield binary;
    }
    // The user did not name these files, so an unreadable one (as from inside the lab's sandbox) is skipped.
    for (const path of new Set(await this.installedAs(name, wanted).catch(() => []))) {
      const binary = !given.includes(path) && (await this.open(path).catch(unlessCallers));
      if (binary) yield binary;
    }
  }
}
