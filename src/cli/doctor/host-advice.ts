import type { Check } from "../../contract/operations/doctor.js";
import { install } from "./tool-advice.js";

export interface KvmFacts {
  /** `denied` means that file permissions forbid it; `blocked` is any other refusal, such as a device cgroup's. */
  device: "absent" | "denied" | "blocked" | "opens";
  /** The group that may use the device, if there is one, and whether /etc/group has the user in it. */
  group: { name: string; listsUser: boolean } | undefined;
  /** Undefined on a host whose own architecture Faultline cannot boot. */
  qemu: { name: string; packages: string; isInstalled: boolean } | undefined;
  boots: boolean;
  inVirtualMachine: boolean;
  inContainer: boolean;
}

export interface SandboxFacts {
  path: string | undefined;
  /** What bubblewrap said, if it failed. */
  failure: string | undefined;
  isRoot: boolean;
  inContainer: boolean;
  /** The sysctls user.max_user_namespaces, kernel.unprivileged_userns_clone and AppArmor's, where they exist. */
  maxUserNamespaces: number | undefined;
  unprivilegedClone: number | undefined;
  apparmorRestricts: number | undefined;
  /** Whether bubblewrap's profile is in /etc/apparmor.d, as it is since Ubuntu 25.04. */
  hasProfile: boolean;
}

export interface PtraceFacts {
  probe: "allowed" | "refused" | "not-run";
  yamaScope: number | undefined;
  inContainer: boolean;
}

type Finding = [detail: string, remedy: string];

export const BWRAP_PROFILE = "/etc/apparmor.d/bwrap-userns-restrict";
const SPARE_PROFILE = "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict";
const PASS_DEVICE = "Start the container with --device /dev/kvm.";
const NESTED = "nested virtualisation";

function explainKvm({ device, group, qemu, inVirtualMachine, inContainer }: KvmFacts): Finding {
  if (!qemu) return ["no guest has this machine's architecture", "For speed, use an x86-64 or arm64 machine."];
  if (device === "absent") {
    const detail = "there is no /dev/kvm";
    if (inContainer) return [detail, `${PASS_DEVICE} Its host must have one.`];
    if (inVirtualMachine) return [detail, `This is a virtual machine: turn on ${NESTED} for it on its host.`];
    return [detail, "Turn on virtualisation in the firmware; on x86, then modprobe kvm_intel or kvm_amd."];
  }
  if (device === "blocked") {
    const remedy = inContainer ? PASS_DEVICE : "See whether KVM is loaded, and what forbids it: sudo dmesg.";
    return ["/dev/kvm is there, but the kernel refuses to open it", remedy];
  }
  if (device === "denied") {
    const detail = "you may not open /dev/kvm";
    if (!group) return [detail, "No group may use it. Give yourself access: sudo setfacl -m u:$USER:rw /dev/kvm."];
    if (inContainer) return [detail, "Start the container with --group-add and the group number of /dev/kvm."];
    if (group.listsUser) return [detail, `You have joined the group ${group.name} since this login: log in again.`];
    return [detail, `Join its group, and log in again: sudo usermod -aG ${group.name} $USER.`];
  }
  if (!qemu.isInstalled) return [`/dev/kvm opens, but ${qemu.name} is not there to try it`, install(qemu.packages)];
  const cause = inVirtualMachine
    ? `This is a virtual machine whose ${NESTED} fails or crawls: for speed, use another host.`
    : "Another hypervisor may hold the processor, or the machine is very busy: see sudo dmesg.";
  return ["/dev/kvm opens, but a guest crawls on it or does not start", `Permissions are not the cause. ${cause}`];
}

export function adviseOnKvm(facts: KvmFacts): Check {
  if (facts.boots) return { name: "KVM", status: "ok", detail: "works" };
  const [cause, remedy] = explainKvm(facts);
  return { name: "KVM", status: "missing", detail: `${cause}; emulation works, but is slower`, remedy };
}

function explainSandbox(facts: SandboxFacts): Finding {
  const { path, failure, isRoot, inContainer, maxUserNamespaces, unprivilegedClone, apparmorRestricts } = facts;
  const where = inContainer ? " on the container's host" : "";
  const allow = (setting: string): string =>
    `Allow them${where} with sudo sysctl ${setting}, and keep that in /etc/sysctl.d.`;
  if (maxUserNamespaces === 0) return ["user namespaces are off", allow("user.max_user_namespaces=15000")];
  if (unprivilegedClone === 0 && !isRoot) {
    return ["user namespaces are only for root", allow("kernel.unprivileged_userns_clone=1")];
  }
  // This comes before AppArmor: a container shows its host's setting, but cannot load a profile to change it.
  if (inContainer) {
    const options = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
    return [
      `it may not make namespaces in this container (${failure})`,
      `Run Faultline outside it, or loosen it; for Docker: ${options.join(" ")}.`,
    ];
  }
  if (apparmorRestricts === 1 && !isRoot) {
    const detail = "AppArmor keeps user namespaces from it (kernel.apparmor_restrict_unprivileged_userns=1)";
    if (path !== "/usr/bin/bwrap" && path !== "/bin/bwrap") {
      return [detail, `AppArmor's profile is for /usr/bin/bwrap: put that before ${path} on the PATH.`];
    }
    const fetch = `sudo apt install apparmor-profiles && sudo cp ${SPARE_PROFILE} /etc/apparmor.d/ && `;
    return [detail, `Load its profile: ${facts.hasProfile ? "" : fetch}sudo apparmor_parser -r ${BWRAP_PROFILE}.`];
  }
  return [`it fails here (${failure})`, "See whether the kernel has CONFIG_USER_NS, and what forbids it: sudo dmesg."];
}

export function adviseOnSandbox(facts: SandboxFacts): Check {
  const name = "bwrap";
  if (!facts.path) return { name, status: "missing", detail: "not found", remedy: install("bubblewrap") };
  if (facts.failure === undefined) return { name, status: "ok", detail: facts.path };
  const [detail, remedy] = explainSandbox(facts);
  const risk = "Or accept the risk of building others' patches with --unsandboxed.";
  return { name, status: "missing", detail, remedy: `${remedy} ${risk}` };
}

function explainPtrace({ probe, yamaScope, inContainer }: PtraceFacts): Finding {
  if (probe === "not-run") return ["not checked, as cc could not make a probe that runs", install("gcc libc6-dev")];
  const detail = "not allowed, so the runs of a program cannot be watched";
  const where = inContainer ? " on the container's host" : "";
  if (yamaScope === 3) {
    return [
      detail,
      `kernel.yama.ptrace_scope=3 holds until a reboot: set it to 1 in /etc/sysctl.d${where}, and reboot.`,
    ];
  }
  if (yamaScope === 2)
    return [detail, `Allow tracing one's own children${where}: sudo sysctl kernel.yama.ptrace_scope=1.`];
  if (inContainer) return [detail, "Start the container with --cap-add SYS_PTRACE."];
  return [detail, "Run Faultline outside any debugger, strace or seccomp filter, or see what forbids it: sudo dmesg."];
}

export function adviseOnPtrace(facts: PtraceFacts): Check {
  if (facts.probe === "allowed") return { name: "ptrace", status: "ok", detail: "allowed" };
  const [detail, remedy] = explainPtrace(facts);
  return { name: "ptrace", status: "missing", detail, remedy };
}
