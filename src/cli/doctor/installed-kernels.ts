import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Check } from "../../contract/operations/doctor.js";

export interface InstalledKernel {
  release: string;
  image: "readable" | "unreadable" | "absent";
  hasHeaders: boolean;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function stateOfImage(path: string): InstalledKernel["image"] {
  try {
    accessSync(path, constants.R_OK);
    return "readable";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EACCES" ? "unreadable" : "absent";
  }
}

export function readInstalledKernels(root: string): InstalledKernel[] {
  const images = namesIn(join(root, "boot")).flatMap((name) => /^vmlinuz-(.+)/.exec(name)?.[1] ?? []);
  const kernels = [...new Set([...images, ...namesIn(join(root, "lib/modules"))])].sort().map((release) => ({
    release,
    image: stateOfImage(join(root, `boot/vmlinuz-${release}`)),
    // `build` is a symlink that may dangle once the headers are removed, so look for a file in it.
    hasHeaders: existsSync(join(root, "lib/modules", release, "build/Makefile")),
  }));
  // A removed kernel often leaves its modules folder behind, so skip releases with neither image nor headers.
  return kernels.filter(({ image, hasHeaders }) => image !== "absent" || hasHeaders);
}

function adviseOnKernel({ release, image, hasHeaders }: InstalledKernel): Check {
  const name = `kernel ${release}`;
  const path = `/boot/vmlinuz-${release}`;
  const faults: [holds: boolean, detail: string, remedy: string][] = [
    [image === "absent", `there is no ${path}`, `Install the image: apt install linux-image-${release}.`],
    [image === "unreadable", `you may not read ${path}`, `Ubuntu keeps it for root: sudo chmod +r ${path}.`],
    [
      !hasHeaders,
      `there are no headers in /lib/modules/${release}/build`,
      `Install the headers: apt install linux-headers-${release}.`,
    ],
  ];
  const found = faults.filter(([holds]) => holds);
  if (found.length === 0) return { name, status: "ok", detail: `has an image and headers, for --kernel ${release}` };
  const detail = found.map(([, text]) => text).join(", and ");
  return { name, status: "missing", detail, remedy: found.map(([, , remedy]) => remedy).join(" ") };
}

export function adviseOnKernels(kernels: InstalledKernel[]): Check[] {
  if (kernels.length > 0) return kernels.map(adviseOnKernel);
  const remedy =
    "For --kernel RELEASE, install one with its headers: apt install linux-image-generic linux-headers-generic.";
  return [{ name: "installed kernel", status: "missing", detail: "there is none in /boot", remedy }];
}
