import { posix } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { chunkBytes } from "../../data/index/code/reader.js";
import { builtLevel, readRoutes } from "../../parse/kbuild/build-routes.js";
import { NO, YES } from "../../parse/kbuild/condition.js";
import { architectureOf, readDotConfig } from "../../parse/kbuild/dot-config.js";
import type { Snapshot } from "../snapshot.js";

const MAKEFILE = /(?:^|\/)(?:Kbuild|Makefile)[^/]*$|\.mk$/;
/** These paths affect every build, although they are outside the folders that have object files. */
const ALWAYS_USED = /^(?:include\/|scripts\/|Makefile$|Kbuild$|Kconfig$)/;
const SOURCE = /\.(?:c|S|rs)$/;

/**
 * Returns a test of whether a path can affect what a `.config` builds from the revision. In doubt, the test says yes.
 */
export function builtFiles({ code }: Snapshot, config: string): (path: string) => boolean {
  const files = code.files();
  const makefiles = files.filter(({ path }) => MAKEFILE.test(path));
  const architectures = [...new Set(files.flatMap(({ path }) => /^arch\/([^/]+)\//.exec(path)?.[1] ?? []))];
  const texts = new Map(makefiles.map((file) => [file.path, code.lines(file).join("\n")]));
  const isBuilt = builtBy(config, texts, architectures);

  /** Whether a built file includes this one, whose own folder is not built, as in `#include "../io_uring/io-wq.h"`. */
  function isIncludedFromOutside(path: string): boolean {
    const ending = `${path.split("/").slice(-2).join("/")}"`;
    const chunks = /\.[hS]$/.test(path) ? [...code.chunksMeeting(ending)] : [];
    return chunks.some((chunk) => isBuilt(chunk.path) && chunkBytes(code.database, chunk.id).includes(ending));
  }

  const known = new Map<string, boolean>();
  return (path) => {
    const isUsed = known.get(path) ?? (isBuilt(path) || isIncludedFromOutside(path));
    known.set(path, isUsed);
    return isUsed;
  };
}

/** Like `builtFiles`, but judges by the makefiles alone and ignores `#include` lines. */
export function builtBy(
  config: string,
  makefiles: ReadonlyMap<string, string>,
  architectures: readonly string[],
): (path: string) => boolean {
  const options = readDotConfig(config);
  if (options.size === 0) {
    const remedy = "Give the text of a kernel's .config, such as /boot/config-$(uname -r). Unpack a config.gz first.";
    throw new CallerError("bad-input", "The config sets no CONFIG_ option.", remedy);
  }
  const architecture =
    architectureOf(options, architectures) ?? (architectures.length > 1 ? undefined : (architectures[0] ?? ""));
  if (architecture === undefined) {
    const remedy = "Give a whole .config: `make olddefconfig` completes a defconfig or a fragment.";
    throw new CallerError("bad-input", "The config names no architecture of this revision.", remedy);
  }
  const routes = readRoutes(makefiles, architecture);
  if (routes.size === 0) {
    const problem = "This revision has no kbuild makefiles, so a .config does not say what is built.";
    throw new CallerError("bad-input", problem, "Filter with --path instead.");
  }

  const objects = new Map<string, boolean>();
  const folders = new Map<string, boolean>();
  for (const [stem, ways] of routes) {
    const isBuilt = ways.some((route) => builtLevel(route, options, YES) !== NO);
    objects.set(stem, isBuilt);
    for (const folder of foldersOf(stem)) folders.set(folder, isBuilt || folders.get(folder) === true);
  }
  const hasTopObjects = [...routes.keys()].some((stem) => !stem.includes("/"));
  return (path) => {
    const known = SOURCE.test(path) ? objects.get(path.replace(SOURCE, "")) : undefined;
    if (known !== undefined) return known;
    const nearest = foldersOf(path).find((folder) => folders.has(folder));
    if (/^arch\/[^/]+\//.test(path) && (nearest ?? "arch") === "arch") return path.startsWith(`arch/${architecture}/`);
    if (ALWAYS_USED.test(path)) return true;
    // A header, an included source or a new file counts as built if the nearest folder with objects builds any of them.
    return nearest === undefined ? hasTopObjects && /\.[chS]$/.test(path) : folders.get(nearest) === true;
  };
}

/** The folders that contain a path, innermost first. */
function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." || folder === path ? [] : [folder, ...foldersOf(folder)];
}
