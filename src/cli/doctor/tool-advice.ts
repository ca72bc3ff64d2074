import type { Check } from "../../contract/operations/doctor.js";
import { type Clang, makeArgumentFor } from "../../lab/kernel/clang.js";

export const install = (packages: string): string => `Install it: apt install ${packages}.`;

export function adviseOnBusybox(found: { path: string; isStatic: boolean }[]): Check {
  const name = "static busybox";
  const usable = found.find(({ isStatic }) => isStatic);
  if (usable) return { name, status: "ok", detail: usable.path };
  const detail = found[0] ? `${found[0].path} is not statically linked` : "not found";
  return { name, status: "missing", detail, remedy: install("busybox-static") };
}

export function adviseOnClang(clang: Clang | undefined): Check {
  const name = "Clang";
  if (!clang) {
    return { name, status: "missing", detail: "not found; KMSAN needs it", remedy: install("clang lld llvm") };
  }
  const { path, suffix, lacks } = clang;
  if (lacks.length === 0)
    return { name, status: "ok", detail: `${path}, with lld and llvm (${makeArgumentFor(clang)})` };
  const detail = `${path} is there, but LLVM=${suffix || "1"} also needs ${lacks.join(" and ")}`;
  return { name, status: "missing", detail, remedy: install(lacks.join(" ")) };
}

/** `devices` is what `-device help` printed; undefined if QEMU failed. */
export function adviseOnSharedMemory(qemu: string, packages: string, devices: string | undefined): Check {
  const name = `ivshmem-plain in ${qemu}`;
  if (devices === undefined) {
    const remedy = `See what \`${qemu} -device help\` says, or install it again: apt reinstall ${packages}.`;
    return { name, status: "missing", detail: "QEMU failed to list its devices", remedy };
  }
  if (devices.includes('"ivshmem-plain"')) return { name, status: "ok", detail: "present" };
  const remedy = `Put a QEMU that has it first on the PATH, such as that of Debian's ${packages}.`;
  return { name, status: "missing", detail: "this QEMU lacks the device, so every run boots anew", remedy };
}
