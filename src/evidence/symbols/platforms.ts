/* Which architecture or operating system a file is for, as its folders show. */

/** The file and platform from which a name is looked up. */
export interface Viewpoint {
  file?: string | undefined;
  arch?: string | undefined;
  os?: string | undefined;
}

const DEFAULT_ARCHITECTURE = "x86";
const DEFAULT_SYSTEM = "linux";
const SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    x86: "amd64 x86_64 i386",
    arm64: "aarch64",
    powerpc: "ppc ppc64 ppc64le",
    riscv: "riscv64",
    s390: "s390x",
    windows: "win32",
  }).flatMap(([name, others]) => others.split(" ").map((other) => [other, name] as const)),
);
const ARCHITECTURES = new Set("x86 arm arm64 powerpc riscv s390 mips sparc loongarch alpha ia64 m68k".split(" "));
const SYSTEMS = new Set("linux freebsd netbsd openbsd bsd windows darwin macos solaris illumos".split(" "));
/** Folders that sit next to the platform folders but contain shared code. */
const SHARED = /^(?:common|generic|shared|include|unix|posix)$/;

const canonical = (name: string): string => SYNONYMS.get(name) ?? name;

function folderMatching(path: string, pattern: RegExp): string | undefined {
  const name = pattern.exec(path)?.[1];
  return name === undefined || SHARED.test(name) ? undefined : canonical(name);
}

export const architectureOf = (path: string): string | undefined =>
  folderMatching(path, /(?:^|\/)(?:arch[/-]|include\/asm-)(\w+)\//);

export const systemOf = (path: string): string | undefined => folderMatching(path, /(?:^|\/)os\/(\w+)\//);

function wantedArchitecture({ file = "", arch }: Viewpoint): string | undefined {
  return arch ? canonical(arch) : architectureOf(file);
}

function wantedSystem({ file = "", os }: Viewpoint): string | undefined {
  return os ? canonical(os) : systemOf(file);
}

/** Whether a file lies under `arch/NAME` or `os/NAME` for another platform than the viewpoint's. */
export function isForOtherPlatform(path: string, viewpoint: Viewpoint): boolean {
  const [architecture, system] = [architectureOf(path), systemOf(path)];
  if (architecture) {
    // The default architecture excludes only folders named after a known architecture, or under the kernel's top-level
    // `arch/` and `include/`.
    const isKnown = ARCHITECTURES.has(architecture) || /^(?:arch|include)\//.test(path);
    const wanted = wantedArchitecture(viewpoint) ?? (isKnown ? DEFAULT_ARCHITECTURE : architecture);
    // Some trees keep both 32-bit and 64-bit code in `arch/arm`. The kernel, whose `arch/` is at the root, does not.
    const isShared = wanted === "arm64" && architecture === "arm" && path.includes("/arch/");
    if (architecture !== wanted && !isShared) return true;
  }
  return (
    system !== undefined && system !== (wantedSystem(viewpoint) ?? (SYSTEMS.has(system) ? DEFAULT_SYSTEM : system))
  );
}

/**
 * Notes that a definition is for another platform than the one requested. A misspelt platform, or one that lacks the
 * name, would otherwise get that definition silently.
 */
export function describeOtherPlatform(path: string, { arch, os }: Viewpoint): string[] {
  const notes: string[] = [];
  const [architecture, system] = [architectureOf(path), systemOf(path)];
  if (arch && architecture && isForOtherPlatform(path, { arch, os: system })) {
    notes.push(`No definition is for ${arch}; the first is for ${architecture}.`);
  }
  if (os && system && system !== canonical(os)) notes.push(`No definition is for ${os}; the first is for ${system}.`);
  return notes;
}

const foldersOf = (path: string): string[] => path.split("/").slice(0, -1).map(canonical);

/** One folder of a path, and the folders at the same position in the paths of the name's other definitions. */
interface Choice {
  own: string;
  all: Set<string>;
}

/**
 * Platform variants outside `arch/` and `os/`, inferred from the paths that define one name: `eal/linux/` beside
 * `eal/freebsd/`, or `port/a/clock.c` beside `port/b/clock.c`.
 */
export class Variants {
  readonly #choices = new Map<string, Choice[]>();

  constructor(paths: readonly string[]) {
    const rivals = new Map<string, Set<string>>();
    for (const path of paths.length > 1 ? new Set(paths) : []) {
      const parts = path.split("/");
      const choices = foldersOf(path).map((own, at) => {
        const rest = ARCHITECTURES.has(own) ? ":architecture" : SYSTEMS.has(own) ? ":system" : parts.slice(at + 1);
        const place = `${parts.slice(0, at)}/${rest}`;
        const all = rivals.get(place) ?? new Set();
        rivals.set(place, all.add(own));
        return { own, all };
      });
      this.#choices.set(path, choices);
    }
  }

  /** Whether another definition of the name is the variant for one of `folders`, while the one at `path` is not. */
  isDisplaced(path: string, folders: readonly string[]): boolean {
    const choices = this.#choices.get(path) ?? [];
    return choices.some(({ own, all }) => {
      if (all.size < 2) return false;
      // A tree without an `arm64` folder keeps both 32-bit and 64-bit code in `arm`.
      const wanted = folders.map((name) => (name === "arm64" && !all.has(name) ? "arm" : name));
      return !wanted.includes(own) && wanted.some((name) => all.has(name));
    });
  }
}

/** The folders in a viewpoint's path, plus its architecture and OS. With `defaults`, x86 and Linux fill any gap. */
export function foldersSeenFrom({ file = "", arch, os }: Viewpoint, defaults = false): string[] {
  const isReplaced = (name: string): boolean => Boolean((arch && ARCHITECTURES.has(name)) || (os && SYSTEMS.has(name)));
  const folders = [
    ...foldersOf(file).filter((name) => !isReplaced(name)),
    ...[arch ?? [], os ?? []].flat().map(canonical),
  ];
  if (!defaults) return folders;
  if (!arch && !folders.some((name) => ARCHITECTURES.has(name))) folders.push(DEFAULT_ARCHITECTURE);
  if (!os && !folders.some((name) => SYSTEMS.has(name))) folders.push(DEFAULT_SYSTEM);
  return folders;
}
