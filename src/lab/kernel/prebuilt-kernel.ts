import { accessSync, constants, existsSync, readFileSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import type { Architecture } from "../../contract/validation.js";
import { isVisible } from "../sandbox.js";
import type { Confinement } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { optionsOf } from "./config.js";
import { modulesOfBuild } from "./products.js";

const INSTALLED = "/lib/modules";

export interface PrebuiltKernel {
  release: string;
  config: string;
  image: string;
  vmlinux: string | undefined;
  /** The folder that modules are built against. */
  headers: string;
  modules: string[];
  builtinModules: string;
  /** The kernel's paths that a build or a guest needs and that the sandbox does not mount by default. */
  readable: string[];
}

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** Finds an installed kernel by its release, or one in its build folder. */
export async function findPrebuiltKernel(
  given: string,
  arch: Architecture,
  confinement: Confinement,
): Promise<PrebuiltKernel> {
  const isFolder = given.includes("/");
  if (isFolder && !confinement.exposesNamedFiles && !isVisible(given, confinement.expose))
    throw new CallerError("forbidden", `This worker does not expose ${given}.`, "Start it with --expose.");
  const headers = isFolder ? given : await headersOf(given);
  const config = read(join(headers, ".config"));
  const release = /"(.+)"/.exec(read(join(headers, "include/generated/utsrelease.h")))?.[1] ?? "";
  if (!config || !release || release.includes("/")) {
    const remedy = "Give the folder that holds a built kernel's .config, or a release under /lib/modules.";
    throw new CallerError("bad-input", `${headers} is not a kernel's build folder.`, remedy);
  }
  requireOptions(config, release, arch);

  const ownImage = join(headers, ARCHITECTURE_FACTS[arch].image.path);
  const isBuiltHere = existsSync(ownImage);
  const installed = join(INSTALLED, release);
  const image = isBuiltHere ? ownImage : installedImage(release);
  const files = isBuiltHere ? [] : await readdir(join(installed, "kernel"), { recursive: true }).catch(() => []);
  const packaged = files.filter((name) => /\.ko(\.\w+)?$/.test(name)).map((name) => join(installed, "kernel", name));
  const parts = [headers, join(headers, "source"), image].filter(existsSync).map((path) => realpathSync(path));
  return {
    release,
    config,
    image: realpathSync(image),
    vmlinux: isBuiltHere ? join(realpathSync(headers), "vmlinux") : undefined,
    headers: realpathSync(headers),
    modules: isBuiltHere ? await modulesOfBuild(realpathSync(headers)) : packaged,
    builtinModules: read(join(isBuiltHere ? headers : installed, "modules.builtin")),
    readable: parts.filter((path) => !isVisible(path, confinement.expose)),
  };
}

async function headersOf(release: string): Promise<string> {
  const headers = join(INSTALLED, release, "build");
  if (existsSync(headers)) return headers;
  const releases: string[] = await readdir(INSTALLED).catch(() => []);
  if (releases.includes(release)) {
    const remedy = `Install them: apt install linux-headers-${release}.`;
    throw new EnvironmentError("missing-tool", `The headers of the kernel ${release} are missing.`, remedy);
  }
  const remedy =
    releases.length > 0
      ? `Give a build folder, or one of: ${releases.join(", ")}.`
      : "Install one: apt install linux-image-cloud-amd64 linux-headers-cloud-amd64.";
  throw new CallerError("not-found", `No kernel ${release} is installed.`, remedy);
}

function installedImage(release: string): string {
  const image = [`/boot/vmlinuz-${release}`, join(INSTALLED, release, "vmlinuz")].find(existsSync);
  if (!image) {
    const remedy = `Build it, or install it: apt install linux-image-${release}.`;
    throw new EnvironmentError("missing-tool", `The kernel ${release} has no image.`, remedy);
  }
  try {
    accessSync(image, constants.R_OK);
    return image;
  } catch {
    throw new EnvironmentError("missing-tool", `Only root may read ${image}.`, `Allow it: sudo chmod +r ${image}.`);
  }
}

function requireOptions(config: string, release: string, arch: Architecture): void {
  const options = optionsOf(config);
  const needed = ["MODULES", ...ARCHITECTURE_FACTS[arch].options.on].filter((name) => !name.startsWith("PCI"));
  const lacking = needed.find((name) => options.get(name) !== "y");
  if (!lacking) return;
  const problem = `The kernel ${release} lacks CONFIG_${lacking}=y, which a guest for ${arch} needs.`;
  throw new CallerError("bad-input", problem, "Give another kernel, or build this one with it.");
}
