import type { Crash } from "../../contract/crash.js";

type Machine = Pick<Crash, "release" | "version" | "architecture" | "taint" | "modules" | "task">;

const RELEASE = String.raw`(\d\.\d+(?:\.\d+)?[\w.+~-]*)`;
const RELEASE_LINES = [
  new RegExp(String.raw`(?:Not tainted|Tainted: [A-Za-z -]{1,60}?) *\(?${RELEASE}`),
  new RegExp(String.raw`^ {0,80}${RELEASE} #\S+ (?:Not tainted|Tainted)`, "m"),
  new RegExp(String.raw`EFLAGS: \w+ +\(${RELEASE}`),
  new RegExp(`Linux version ${RELEASE}`),
];

/** The first row that matches is taken. */
const ARCHITECTURES: [NonNullable<Crash["architecture"]>, RegExp][] = [
  [
    "x86",
    /\b[RE]IP\b|\bCR2: |entry_SYSCALL|do_syscall_64|__x64_sys|(?<!0)x86|-amd64|invalid opcode: |\basm_(?:exc|sysvec)_/,
  ],
  ["arm64", /\bpstate: |\bx29: |\bel[01][th]?_|__arm64_sys|Mem abort info|aarch64|arm64|Oops: 0*[89]6000/],
  ["riscv", /\bepc : [\s\S]{0,400}\bgp : |\bbadaddr: |riscv/],
  ["mips", /\bepc == |\bBadVA ?: |\bPrId +: |^\$ ?\d+ +: |arch\/mips/m],
  ["loongarch", /\bESTAT: |\bera == |loongarch/],
  ["s390", /Krnl (?:PSW|GPRS)|s390/],
  ["sparc", /\bTSTATE: |\bTPC: |sparc/],
  ["powerpc", /\bNIP\b|\bGPR00|\bMSR: |powerpc|ppc64|, sig: \d+ \[#|\(unreliable\)/],
  ["arm", /\bPC is at |\bpsr: |SMP ARM|ret_fast_syscall|\) from \[<|unwind_backtrace|arch\/arm\//],
  ["arm64", /\bpc : [a-z_][\w.]*\+0x|\bCall trace:/],
];

/** The upstream 6.1.y that Debian 12 last shipped as each of 6.1.0-9, 6.1.0-10 and so on, from its changelog. */
const DEBIAN_6_1 = {
  firstBuild: 9,
  patches: [
    27, 38, 38, 52, 55, 64, 66, 67, 69, 76, 82, 85, 90, 94, 99, 106, 106, 112, 115, 119, 123, 124, 128, 129, 133, 135,
    137, 139, 140, 147,
  ],
};
const DEBIAN_RELEASE = /^6\.1\.0-(\d+)-(?:cloud-|rt-)?(?:amd64|arm64|armmp|686|powerpc64le|s390x)/;

/**
 * The upstream version behind a kernel release. Distributions freeze the third number at 0 and count their own builds,
 * so their release gives only the series, unless the package's version is printed too, as Debian's is.
 */
export function upstreamVersion(release: string, text = ""): string | null {
  const packaged = /\b(?:Debian|PVE) (\d\.\d+(?:\.\d+)?)(?:~(rc\d+))?-\d/.exec(text);
  if (packaged) return packaged[2] ? `${packaged[1]}.0-${packaged[2]}` : (packaged[1] ?? null);
  const debianPatch = DEBIAN_6_1.patches[Number(DEBIAN_RELEASE.exec(release)?.[1]) - DEBIAN_6_1.firstBuild];
  if (debianPatch) return `6.1.${debianPatch}`;
  const [, series, patch, candidate, rest] = /^(2\.\d\.\d+|\d+\.\d+)(?:\.(\d+))?(-rc\d+)?(.*)/.exec(release) ?? [];
  if (!series) return null;
  const isDistribution = !Number(patch) && !candidate && /^-\d{1,4}(?:[.-]|$)/.test(rest ?? "");
  return isDistribution ? series : `${series}.${patch ?? 0}${candidate ?? ""}`;
}

const MODULE = /^[a-z0-9][\w-]*(?:\([A-Z+-]+\))?$/;

/** Whether a line continues "Modules linked in:", which both the kernel and mail clients wrap. */
function continuesModules(line: string): boolean {
  const words = line
    .replace(/\[last.*/, "")
    .trim()
    .split(/ +/);
  return words.every((word) => MODULE.test(word)) && (words.length > 1 || !line.startsWith(" "));
}

function readModules(text: string): Crash["modules"] {
  const [first = "", ...rest] = /Modules linked in:(.*(?:\n.*){0,100})/.exec(text)?.[1]?.split("\n") ?? [];
  const end = rest.findIndex((line) => !continuesModules(line));
  const list = [first, ...rest.slice(0, end < 0 ? undefined : end)].join(" ");
  const entries = list.replace(/\[last unloaded.*/s, "").matchAll(/([\w-]+)(?:\(([A-Z+-]+)\))?/g);
  return [...entries].map(([, name = "", flags = ""]) => ({ name, outOfTree: /[OP]/.test(flags) }));
}

/** What a kernel's report says about the machine. */
export function readMachine(text: string): Machine {
  const release = RELEASE_LINES.map((pattern) => pattern.exec(text)?.[1]).find(Boolean) ?? null;
  // Old x86 prints VLI after the taint letters. It describes the code dump, so it is excluded.
  const letters = /Tainted: ((?:(?!VLI)[A-Z]+\b {0,20})+)/.exec(text)?.[1];
  return {
    release,
    version: release && upstreamVersion(release, text),
    architecture: ARCHITECTURES.find(([, pattern]) => pattern.test(text))?.[0] ?? null,
    // G means that no proprietary module is loaded, which is not a taint, so it is dropped.
    taint: letters?.replace(/[G ]/g, "") ?? (text.includes("Not tainted") ? "" : null),
    modules: readModules(text),
    task: /INFO: task (\S+):\d+ /.exec(text)?.[1] ?? /\b[Cc]omm:? "?([^\s",]+)/.exec(text)?.[1] ?? null,
  };
}
