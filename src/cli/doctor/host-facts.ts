import { closeSync, existsSync, openSync, readFileSync, statSync } from "node:fs";
import { ARCHITECTURES } from "../../contract/validation.js";
import { runProcess } from "../../data/process.js";
import { kvmWorks } from "../../lab/guest/accelerator.js";
import { ARCHITECTURE_FACTS } from "../../lab/kernel/architectures.js";
import { sandboxCommand } from "../../lab/sandbox.js";
import { findTool } from "../../lab/workspace.js";
import { BWRAP_PROFILE, type KvmFacts, type PtraceFacts, type SandboxFacts } from "./host-advice.js";
import { compileProbe, userFolders } from "./probe.js";

const KVM_DEVICE = "/dev/kvm";
const GROUP_READ_WRITE = 0o060;
const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container"];
/** The shell's statuses for a program that could not be started, as under a /tmp that is mounted noexec. */
const NOT_STARTED = [126, 127];

const PTRACE_PROBE = `#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
  int status = 1;
  if (fork() == 0) _exit(ptrace(PTRACE_TRACEME, 0, 0, 0) != 0);
  wait(&status);
  return status != 0;
}
`;

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function sysctl(name: string): number | undefined {
  const text = textOf(`/proc/sys/${name.replaceAll(".", "/")}`);
  return text ? Number(text) : undefined;
}

const inContainer = (): boolean =>
  CONTAINER_MARKS.some(existsSync) || Boolean(process.env.container ?? process.env.KUBERNETES_SERVICE_HOST);

function openKvm(): KvmFacts["device"] {
  try {
    closeSync(openSync(KVM_DEVICE, "r+"));
    return "opens";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return "absent";
    return code === "EACCES" ? "denied" : "blocked";
  }
}

function groupOfKvm(): KvmFacts["group"] {
  const device = statSync(KVM_DEVICE, { throwIfNoEntry: false });
  // Nobody should be told to join the group root.
  if (!device || device.gid === 0 || (device.mode & GROUP_READ_WRITE) !== GROUP_READ_WRITE) return undefined;
  const rows = textOf("/etc/group").split("\n");
  const [name = String(device.gid), , , members = ""] =
    rows.map((row) => row.split(":")).find(([, , id]) => id === String(device.gid)) ?? [];
  return { name, listsUser: members.split(",").includes(process.env.USER ?? ":") };
}

export async function readKvmFacts(): Promise<KvmFacts> {
  const own = ARCHITECTURES.find((architecture) => ARCHITECTURE_FACTS[architecture].host === process.arch);
  const facts = own && ARCHITECTURE_FACTS[own];
  const isInstalled = facts !== undefined && findTool(facts.qemu, userFolders()) !== undefined;
  const device = openKvm();
  return {
    device,
    group: groupOfKvm(),
    qemu: facts && { name: facts.qemu, packages: facts.qemuPackage, isInstalled },
    boots: own !== undefined && isInstalled && device === "opens" && (await kvmWorks(own)),
    inVirtualMachine: /^flags\b.*\bhypervisor\b/m.test(textOf("/proc/cpuinfo")),
    inContainer: inContainer(),
  };
}

export async function readSandboxFacts(): Promise<SandboxFacts> {
  const path = findTool("bwrap", userFolders());
  const tried = path && (await runProcess(sandboxCommand(["/bin/sh", "-c", ":"], "/", []), { seconds: 60 }));
  return {
    path,
    failure: tried && tried.status !== 0 ? tried.output.trim().split("\n")[0] || "it said nothing" : undefined,
    isRoot: process.geteuid?.() === 0,
    inContainer: inContainer(),
    maxUserNamespaces: sysctl("user.max_user_namespaces"),
    unprivilegedClone: sysctl("kernel.unprivileged_userns_clone"),
    apparmorRestricts: sysctl("kernel.apparmor_restrict_unprivileged_userns"),
    hasProfile: existsSync(BWRAP_PROFILE),
  };
}

export async function readPtraceFacts(): Promise<PtraceFacts> {
  const { status } = await compileProbe(PTRACE_PROBE, [], "run");
  const outcome = status === 0 ? "allowed" : "refused";
  return {
    probe: status === null || NOT_STARTED.includes(status) ? "not-run" : outcome,
    yamaScope: sysctl("kernel.yama.ptrace_scope"),
    inContainer: inContainer(),
  };
}
