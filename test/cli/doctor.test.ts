import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import {
  adviseOnKvm,
  adviseOnPtrace,
  adviseOnSandbox,
  type KvmFacts,
  type PtraceFacts,
  type SandboxFacts,
} from "../../src/cli/doctor/host-advice.js";
import { adviseOnKernels, readInstalledKernels } from "../../src/cli/doctor/installed-kernels.js";
import { adviseOnBusybox, adviseOnClang, adviseOnSharedMemory } from "../../src/cli/doctor/tool-advice.js";
import type { Check } from "../../src/contract/operations/doctor.js";
import { findClang } from "../../src/lab/kernel/clang.js";
import { isStaticExecutable } from "../../src/parse/static-executable.js";
import { temporaryFolder } from "../support/repository.js";

const said = ({ status, detail, remedy = "" }: Check): string => `${status}: ${detail}. ${remedy}`;

function folderWith(paths: string[]): string {
  const folder = temporaryFolder();
  for (const path of paths) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), "", { mode: 0o755 });
  }
  return folder;
}

const qemu = { name: "qemu-system-x86_64", packages: "qemu-system-x86", isInstalled: true };
const group = { name: "kvm", listsUser: false };
const KVM: KvmFacts = { device: "opens", group, qemu, boots: false, inVirtualMachine: false, inContainer: false };

test.each<[Partial<KvmFacts>, RegExp]>([
  [{ boots: true }, /^ok/],
  [{ qemu: undefined }, /no guest has this machine's architecture/],
  [{ device: "absent" }, /no \/dev\/kvm.*firmware/],
  [{ device: "absent", inVirtualMachine: true }, /no \/dev\/kvm.*turn on nested/],
  [{ device: "absent", inVirtualMachine: true, inContainer: true }, /--device \/dev\/kvm/],
  [{ device: "blocked", inContainer: true }, /refuses to open.*--device/],
  [{ device: "blocked" }, /refuses to open.*dmesg/],
  [{ device: "denied" }, /may not open.*usermod -aG kvm/],
  [{ device: "denied", group: { ...group, listsUser: true } }, /since this login: log in again/],
  [{ device: "denied", group: undefined }, /setfacl/],
  [{ device: "denied", inContainer: true }, /--group-add/],
  [{ qemu: { ...qemu, isInstalled: false } }, /opens, but qemu.*apt install qemu-system-x86\./],
  [{ inVirtualMachine: true }, /crawls.*Permissions are not the cause.*nested/],
  [{}, /crawls.*Another hypervisor/],
])("KVM with %j", (facts, expected) => {
  const advice = said(adviseOnKvm({ ...KVM, ...facts }));
  expect(advice).toMatch(expected);
  if (facts.device !== "denied") expect(advice).not.toContain("group");
});

const SANDBOX: SandboxFacts = {
  path: "/usr/bin/bwrap",
  failure: "bwrap: setting up uid map: Permission denied",
  isRoot: false,
  inContainer: false,
  maxUserNamespaces: 1000,
  unprivilegedClone: 1,
  apparmorRestricts: undefined,
  hasProfile: false,
};

test.each<[Partial<SandboxFacts>, RegExp]>([
  [{ failure: undefined, apparmorRestricts: 1 }, /^ok/],
  [{ path: undefined }, /apt install bubblewrap/],
  [{ apparmorRestricts: 1 }, /AppArmor.*apt install apparmor-profiles.*extra-profiles.*apparmor_parser -r/],
  [{ apparmorRestricts: 1, hasProfile: true }, /Load its profile: sudo apparmor_parser/],
  [{ apparmorRestricts: 1, path: "/opt/bin/bwrap" }, /profile is for \/usr\/bin\/bwrap/],
  [{ apparmorRestricts: 1, isRoot: true }, /it fails here/],
  [{ apparmorRestricts: 1, inContainer: true }, /in this container.*seccomp=unconfined/],
  [{ apparmorRestricts: 1, maxUserNamespaces: 0 }, /are off.*sysctl user.max_user_namespaces=/],
  [{ maxUserNamespaces: 0, inContainer: true }, /on the container's host/],
  [{ unprivilegedClone: 0 }, /only for root.*unprivileged_userns_clone=1/],
  [{}, /setting up uid map.*--unsandboxed/],
])("bubblewrap with %j", (facts, expected) => {
  expect(said(adviseOnSandbox({ ...SANDBOX, ...facts }))).toMatch(expected);
});

test.each<[Partial<PtraceFacts>, RegExp]>([
  [{ probe: "allowed" }, /^ok/],
  [{ probe: "not-run" }, /not checked/],
  [{ yamaScope: 2 }, /sysctl kernel.yama.ptrace_scope=1/],
  [{ yamaScope: 3, inContainer: true }, /container's host, and reboot/],
  [{ inContainer: true }, /SYS_PTRACE/],
  [{}, /seccomp/],
])("ptrace with %j", (facts, expected) => {
  expect(said(adviseOnPtrace({ probe: "refused", yamaScope: 1, inContainer: false, ...facts }))).toMatch(expected);
});

test("each installed kernel is named with the part that it lacks", () => {
  const root = folderWith([
    ...["boot/vmlinuz-1", "lib/modules/1/build/Makefile", "boot/vmlinuz-2", "lib/modules/2/modules.dep"],
    ...["lib/modules/3/build/Makefile", "lib/modules/removed/modules.dep"],
  ]);
  symlinkSync("gone", join(root, "lib/modules/2/build"));
  expect(adviseOnKernels(readInstalledKernels(root)).map(said)).toEqual([
    expect.stringMatching(/^ok.*--kernel 1/),
    expect.stringMatching(/^missing: there are no headers.*apt install linux-headers-2\.$/),
    expect.stringMatching(/^missing: there is no \/boot\/vmlinuz-3.*apt install linux-image-3\.$/),
  ]);
  const [ubuntu] = adviseOnKernels([{ release: "4", image: "unreadable", hasHeaders: false }]);
  expect(ubuntu?.remedy).toMatch(/chmod \+r \/boot\/vmlinuz-4.*linux-headers-4/);
  expect(adviseOnKernels(readInstalledKernels(temporaryFolder()))).toMatchObject([{ status: "missing" }]);
});

const llvm = (suffix: string): string[] =>
  ["clang", "ld.lld", ...["ar", "nm", "objcopy", "objdump", "readelf", "strip"].map((name) => `llvm-${name}`)].map(
    (name) => name + suffix,
  );

test.each<[string, string[], RegExp]>([
  ["none", [], /apt install clang lld llvm\./],
  ["a plain one", [...llvm(""), ...llvm("-19")], /^ok.*LLVM=1\)/],
  ["the newest that is whole", ["clang", "clang-20", ...llvm("-9"), ...llvm("-19")], /^ok.*LLVM=-19/],
  ["one without its tools", ["clang-19", "ld.lld"], /apt install lld-19 llvm-19\./],
])("Clang: %s", (_, programs, expected) => {
  expect(said(adviseOnClang(findClang([folderWith(programs)])))).toMatch(expected);
});

test("only a static busybox will do", () => {
  const dynamic = { path: "/bin/busybox", isStatic: false };
  expect(said(adviseOnBusybox([]))).toMatch(/not found.*busybox-static/);
  expect(said(adviseOnBusybox([dynamic]))).toMatch(/not statically linked.*busybox-static/);
  expect(said(adviseOnBusybox([dynamic, { path: "/opt/busybox", isStatic: true }]))).toMatch(/^ok: \/opt/);
});

test("a static executable is told from a dynamic one, a script and a cut file", () => {
  function compiled(...flags: string[]): Buffer {
    const path = join(temporaryFolder(), "program");
    execFileSync("cc", ["-xc", "-", "-o", path, ...flags], { input: "int main(void) { return 0; }" });
    return readFileSync(path);
  }
  const alone = compiled("-static", "-nostdlib", "-Wl,-e,main");
  const files = [alone, compiled(), Buffer.from("#!/bin/sh\n".repeat(10)), alone.subarray(0, 70)];
  expect(files.map(isStaticExecutable)).toEqual([true, false, false, false]);
});

test("a QEMU without ivshmem-plain is told from one that does not run", () => {
  const advice = (devices?: string): string => said(adviseOnSharedMemory(qemu.name, qemu.packages, devices));
  expect(advice('name "ivshmem-plain", bus PCI')).toMatch(/^ok/);
  expect(advice('name "ivshmem-doorbell", bus PCI')).toMatch(/every run boots anew/);
  expect(advice()).toMatch(/failed to list/);
});
