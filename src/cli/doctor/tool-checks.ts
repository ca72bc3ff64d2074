import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Check } from "../../contract/operations/doctor.js";
import { ARCHITECTURES } from "../../contract/validation.js";
import { kvmWorks } from "../../lab/guest/accelerator.js";
import { ARCHITECTURE_FACTS } from "../../lab/kernel/architectures.js";
import { BUILD_TOOLS } from "../../lab/kernel/toolchain.js";
import { runProcess } from "../../lab/process.js";
import { sandboxWorks } from "../../lab/sandbox.js";
import { findTool, searchPath } from "../../lab/workspace.js";

const install = (packages: string): string => `Install it: apt install ${packages}.`;

export function checkTool(name: string, packages: string, ifAbsent: Check["status"] = "missing"): Check {
  const path = findTool(name, searchPath({ sandboxed: false, expose: [] }));
  if (path) return { name, status: "ok", detail: path };
  return { name, status: ifAbsent, detail: "not found", remedy: install(packages) };
}

/** Whether the compiler builds a program with these headers and flags. */
async function checkLibrary(name: string, packages: string, header: string, flags: string[]): Promise<Check> {
  const folder = await mkdtemp(join(tmpdir(), "faultline-doctor-"));
  try {
    const source = join(folder, "probe.c");
    await writeFile(source, `#include <${header}>\nint main(void) { return 0; }\n`);
    const { status } = await runProcess(["cc", "-o", join(folder, "probe"), source, ...flags], { seconds: 60 });
    if (status === 0) return { name, status: "ok", detail: "links" };
    return { name, status: "missing", detail: "cc cannot build with it", remedy: install(packages) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function checkSandbox(): Promise<Check> {
  const tool = checkTool("bwrap", "bubblewrap");
  if (tool.status !== "ok" || (await sandboxWorks())) return tool;
  const remedy = "Allow user namespaces, or accept the risk of building others' patches with --unsandboxed.";
  return { ...tool, status: "missing", detail: "it may not make namespaces here", remedy };
}

export function checkProgramTools(): Promise<Check[]> {
  const sanitizer = checkLibrary("AddressSanitizer", "gcc", "stdlib.h", ["-fsanitize=address"]);
  return Promise.all([checkTool("cc", "gcc"), sanitizer, checkSandbox()]);
}

export async function checkKernelTools(): Promise<Check[]> {
  const forArchitectures = ARCHITECTURES.flatMap((architecture) => {
    const { host, crossPrefix, crossPackages, qemu, qemuPackage } = ARCHITECTURE_FACTS[architecture];
    const compiler = process.arch === host ? checkTool("gcc", "gcc") : checkTool(`${crossPrefix}gcc`, crossPackages);
    return [compiler, checkTool(qemu, qemuPackage)];
  });
  return Promise.all([
    ...BUILD_TOOLS.map((name) => checkTool(name, name)),
    checkLibrary("libelf", "libelf-dev", "gelf.h", ["-lelf"]),
    checkLibrary("libcrypto", "libssl-dev", "openssl/opensslv.h", ["-lcrypto"]),
    checkLibrary("static libc", "libc6-dev", "stdlib.h", ["-static"]),
    ...forArchitectures,
    checkKvm(),
  ]);
}

async function checkKvm(): Promise<Check> {
  const own = ARCHITECTURES.find((architecture) => ARCHITECTURE_FACTS[architecture].host === process.arch);
  if (own && (await kvmWorks(own))) return { name: "KVM", status: "ok", detail: "works" };
  const remedy = "For speed, use a machine with /dev/kvm, and join the group kvm.";
  return { name: "KVM", status: "missing", detail: "QEMU will emulate, which works but is slower", remedy };
}
