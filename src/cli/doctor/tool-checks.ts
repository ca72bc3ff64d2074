import { readFileSync } from "node:fs";
import type { Check } from "../../contract/operations/doctor.js";
import { ARCHITECTURES } from "../../contract/validation.js";
import { runProcess } from "../../data/process.js";
import { ARCHITECTURE_FACTS } from "../../lab/kernel/architectures.js";
import { findClang } from "../../lab/kernel/clang.js";
import { BUILD_TOOLS } from "../../lab/kernel/toolchain.js";
import { findTool, SYSTEM_FOLDERS } from "../../lab/workspace.js";
import { isStaticExecutable } from "../../parse/static-executable.js";
import { adviseOnKvm, adviseOnPtrace, adviseOnSandbox } from "./host-advice.js";
import { readKvmFacts, readPtraceFacts, readSandboxFacts } from "./host-facts.js";
import { adviseOnKernels, readInstalledKernels } from "./installed-kernels.js";
import { compileProbe, userFolders } from "./probe.js";
import { adviseOnBusybox, adviseOnClang, adviseOnSharedMemory, install } from "./tool-advice.js";

const BINUTILS = ["objdump", "addr2line", "readelf", "strip"];
const MULTILIB_REMEDY =
  "For 32-bit reproducers: apt install gcc-multilib. On Debian and Ubuntu that removes the cross compilers.";

const allFolders = (): string[] => [...userFolders(), ...SYSTEM_FOLDERS];

export function checkTool(
  name: string,
  packages: string,
  ifAbsent: Check["status"] = "missing",
  folders: string[] = userFolders(),
): Check {
  const path = findTool(name, folders);
  if (path) return { name, status: "ok", detail: path };
  return { name, status: ifAbsent, detail: "not found", remedy: install(packages) };
}

/** Whether the compiler builds a program with these headers and flags. */
async function checkLibrary(name: string, remedy: string, header: string, flags: string[]): Promise<Check> {
  const { built } = await compileProbe(`#include <${header}>\nint main(void) { return 0; }\n`, flags, "build");
  if (built) return { name, status: "ok", detail: "links" };
  return { name, status: "missing", detail: "cc cannot build with it", remedy };
}

export function checkProgramTools(): Promise<Check[]> {
  return Promise.all([
    checkTool("cc", "gcc"),
    checkTool("gdb", "gdb"),
    checkLibrary("AddressSanitizer", install("gcc"), "stdlib.h", ["-fsanitize=address"]),
    readSandboxFacts().then(adviseOnSandbox),
    readPtraceFacts().then(adviseOnPtrace),
  ]);
}

async function checkQemu(qemu: string, packages: string): Promise<Check[]> {
  const tool = checkTool(qemu, packages);
  if (tool.status !== "ok") return [tool];
  const { status, output } = await runProcess([qemu, "-device", "help"], { seconds: 60 });
  return [tool, adviseOnSharedMemory(qemu, packages, status === 0 ? output : undefined)];
}

function checkBusybox(): Check {
  const paths = allFolders().flatMap((folder) => findTool("busybox", [folder]) ?? []);
  const isStatic = (path: string): boolean => {
    try {
      return isStaticExecutable(readFileSync(path));
    } catch {
      return false;
    }
  };
  return adviseOnBusybox(paths.map((path) => ({ path, isStatic: isStatic(path) })));
}

export async function checkKernelTools(): Promise<Check[]> {
  // The KVM probe has a short timeout, so it runs before the other checks and not in parallel with them.
  const kvm = adviseOnKvm(await readKvmFacts());
  const forArchitectures = ARCHITECTURES.flatMap((architecture) => {
    const { host, crossPrefix, crossPackages, qemu, qemuPackage } = ARCHITECTURE_FACTS[architecture];
    const compiler = process.arch === host ? checkTool("gcc", "gcc") : checkTool(`${crossPrefix}gcc`, crossPackages);
    return [compiler, checkQemu(qemu, qemuPackage)];
  });
  const checks = await Promise.all([
    ...BUILD_TOOLS.map((name) => checkTool(name, name)),
    ...BINUTILS.map((name) => checkTool(name, "binutils")),
    checkLibrary("libelf", install("libelf-dev"), "gelf.h", ["-lelf"]),
    checkLibrary("libcrypto", install("libssl-dev"), "openssl/opensslv.h", ["-lcrypto"]),
    checkLibrary("static libc", install("libc6-dev"), "stdlib.h", ["-static"]),
    // Including errno.h also checks for the 32-bit kernel headers.
    process.arch === "x64" ? checkLibrary("32-bit static libc", MULTILIB_REMEDY, "errno.h", ["-m32", "-static"]) : [],
    checkBusybox(),
    checkTool("depmod", "kmod", "missing", allFolders()),
    checkTool("mkfs.ext4", "e2fsprogs", "missing", allFolders()),
    adviseOnClang(findClang(userFolders())),
    ...forArchitectures,
  ]);
  return [...checks.flat(), kvm];
}

export const checkInstalledKernels = (): Check[] => adviseOnKernels(readInstalledKernels("/"));
