import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Crash } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import type { KernelConfig } from "../../contract/operations/kernel-config.js";
import type { Supervision } from "../../contract/progress.js";
import type { Architecture } from "../../contract/validation.js";
import { readRoutes } from "../../parse/kbuild/build-routes.js";
import { type KconfigOptions, readKconfigOptions } from "../../parse/kbuild/kconfig-options.js";
import { requireCrashes } from "../../parse/report/parse-report.js";
import { baseFor, COMPILER_OPTIONS, DEBUG_INFO, SOURCE_ARCHITECTURES } from "./base.js";
import { baseLines, type Choice, chooseOptions, groundOf, lineOf, textOfLines } from "./choose-options.js";
import { type Detector, detectorsFor, needsClang } from "./detectors.js";
import { type FindDefinitions, openDefinitionReader } from "./find-definitions.js";
import { type KernelTree, openKernelTree, readBuildFiles } from "./kernel-tree.js";
import { chooseTools, openOlddefconfig } from "./olddefconfig.js";
import { placeCrash } from "./place-frames.js";
import { reviewOptions, reviewPlaces } from "./review.js";
import { findPrintedFile, sightFrames } from "./sight-frames.js";
import type { Setting } from "./solver.js";
import { createRouteFinder, findModule } from "./source-routes.js";

export interface ConfigRequest {
  report: string;
  /** The repository's folder. */
  folder: string;
  commit: string;
  arch: Architecture | undefined;
  /** Looks definitions up in the index; undefined if the commit is not indexed. */
  index: FindDefinitions | undefined;
}

type Answer = Omit<KernelConfig, "repo" | "commit">;

function readCrash({ report, arch }: ConfigRequest): { crash: Crash; arch: Architecture; notes: string[] } {
  const [crash, ...later] = requireCrashes(report).filter(({ source }) => source === "kernel");
  if (!crash) {
    throw new CallerError("bad-input", "This is a program's crash, which needs no config.", "Give a kernel's report.");
  }
  const chosen = arch ?? (crash.architecture === "arm64" ? "arm64" : "x86_64");
  const notes = later.length > 0 ? [`The config is for the first of ${later.length + 1} crashes: ${crash.title}.`] : [];
  if (crash.architecture && crash.architecture !== SOURCE_ARCHITECTURES[chosen]) {
    notes.push(`The report is from ${crash.architecture}, and the config is for ${chosen}.`);
  }
  return { crash, arch: chosen, notes };
}

async function failedCheck(tree: KernelTree, { location }: Crash): Promise<string> {
  const path = findPrintedFile(tree, location?.file);
  return (path && location && String(await tree.read(path)).split("\n")[location.line - 1]) || "";
}

function wantedOptions(detectors: Detector[], options: KconfigOptions): Map<string, Setting> {
  const wanted = new Map<string, Setting>();
  for (const { purpose, options: names, refinements = [], numbers = {} } of detectors) {
    const switches = [...names, ...refinements.filter((name) => options.has(name))].map((name) => [name, "y"] as const);
    for (const [name, value] of [...switches, ...Object.entries(numbers)]) {
      if (!wanted.has(name)) wanted.set(name, { value: String(value), reason: `for ${purpose}` });
    }
  }
  const debugInfo = DEBUG_INFO.find((name) => options.has(name)) ?? "DEBUG_INFO";
  return wanted.set(debugInfo, { value: "y", reason: "for line tables" });
}

function renderConfig({ base, settings }: Choice, heading: string, compiler: string[]): string {
  const chosen = [...settings].flatMap(([name, { value, reason }], index, all) => [
    ...(reason === all[index - 1]?.[1].reason ? [] : [`# ${reason}`]),
    lineOf(name, value),
  ]);
  return [`# ${heading}`, ...compiler, "", ...chosen, "", "# The base: a small guest for QEMU", textOfLines(base)].join(
    "\n",
  );
}

async function writeConfig(
  request: ConfigRequest,
  tree: KernelTree,
  scratch: string,
  { signal, onProgress }: Supervision,
): Promise<Answer> {
  const { crash, arch, notes } = readCrash(request);
  const detectors = detectorsFor(crash, await failedCheck(tree, crash));
  const tools = chooseTools(arch, detectors.some(needsClang));
  const sourceArchitecture = SOURCE_ARCHITECTURES[arch];

  onProgress?.({ stage: "config", message: "finding the functions of the stacks" });
  const buildFiles = await readBuildFiles(tree);
  const options = readKconfigOptions(buildFiles, sourceArchitecture);
  const routes = readRoutes(buildFiles, sourceArchitecture);
  const routesOf = createRouteFinder(tree, routes);
  const reader = await openDefinitionReader(tree, sourceArchitecture, signal);
  const find = request.index ?? reader.search;
  const sightings = await sightFrames(crash, { tree, reader, find, routesOf, sourceArchitecture });

  onProgress?.({ stage: "config", message: "checking with the revision's Kconfig" });
  const olddefconfig = await openOlddefconfig(tree, tools, scratch, signal);
  const base = baseLines(baseFor(arch), options);
  const needed = baseFor(arch).needed.filter((name) => options.has(name));
  const start = { base, needed, values: await olddefconfig(textOfLines(base)) };
  const placed = placeCrash(crash, sightings, groundOf(start, options), (name) => findModule(tree, routes, name));
  const wanted = wantedOptions(detectors, options);
  const choice = await chooseOptions({ options: wanted, places: placed.places }, start, options, olddefconfig);

  const { makeArgs } = tools;
  const heading = [`For ${tree.commit.slice(0, 12)}. Complete it with: make ARCH=${arch}`, ...makeArgs, "olddefconfig"];
  const compiler = COMPILER_OPTIONS.flatMap((name) => {
    const value = makeArgs.length > 0 && start.values.get(name);
    return value ? lineOf(name, value) : [];
  });
  const config = renderConfig(choice, heading.join(" "), compiler);
  // Run the final text through Kconfig, so that the notes below describe exactly the config that is returned.
  const values = await olddefconfig(config);
  for (const name of needed) wanted.set(name, { value: "y", reason: "for the guest" });
  const built = reviewPlaces(placed.places, values);

  notes.push(...reviewOptions(wanted, options, values), ...built.notes, ...placed.notes);
  if (makeArgs.length > 0) notes.push(`The config was checked with Clang: build it with --make-arg ${makeArgs[0]}.`);
  else if (detectors.some(needsClang))
    notes.push("This crash needs Clang: apt install clang lld llvm, and run this again.");
  notes.push(...detectors.flatMap(({ note }) => note ?? []));
  const chosen = [...choice.settings].map(([name, setting]) => ({ name: `CONFIG_${name}`, ...setting }));
  return { config, arch, makeArgs, options: chosen, files: built.files, notes };
}

/** A small config under which the report's crash can happen and is noticed. */
export async function configForReport(request: ConfigRequest, supervision: Supervision): Promise<Answer> {
  const tree = await openKernelTree(request.folder, request.commit);
  const scratch = await mkdtemp(join(tmpdir(), "faultline-config-"));
  try {
    return await writeConfig(request, tree, scratch, supervision);
  } finally {
    tree.close();
    await rm(scratch, { recursive: true, force: true });
  }
}
