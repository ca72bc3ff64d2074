import type { Architecture } from "../../contract/validation.js";

/** Registers are given by index in the list that QEMU's gdb stub sends. The program counter is the last one used. */
export interface Debugging {
  breakpointBytes: number;
  counter: number;
  stack: number;
  /** The link register. If there is none, the return address is on the stack. */
  link?: number;
  result: number;
  arguments: [number, number, number];
  /** Where `struct pt_regs` has each register of that list, in words. */
  savedRegisters: number[];
}

export interface ArchitectureFacts {
  /** Node's name for a host of this architecture. */
  host: string;
  crossPrefix: string;
  crossPackages: string;
  qemu: string;
  qemuPackage: string;
  machine: { kvm: string[]; tcg: string[] };
  image: { target: string; path: string };
  /** ELF's number for the architecture. */
  elfMachine: number;
  terminal: string;
  kernelArgs: string[];
  /** The config option that enables 32-bit programs. */
  compatOption: string;
  debugging: Debugging;
  /** Forced in every config: `on` is what the guest needs, and `off` would override its kernel command line. */
  options: { on: string[]; off: string[] };
}

const GUEST_OPTIONS = [
  ...["BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "FUTEX", "PRINTK", "TTY", "PCI"],
  ...["PROC_FS", "PROC_SYSCTL", "SYSFS", "DEVTMPFS"],
];

export const ARCHITECTURE_FACTS: Record<Architecture, ArchitectureFacts> = {
  x86_64: {
    host: "x64",
    crossPrefix: "x86_64-linux-gnu-",
    crossPackages: "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
    qemu: "qemu-system-x86_64",
    qemuPackage: "qemu-system-x86",
    // QEMU's default processor lacks x86-64-v2, which some distributions build their C library for.
    machine: { kvm: ["-cpu", "host"], tcg: ["-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"] },
    image: { target: "bzImage", path: "arch/x86/boot/bzImage" },
    elfMachine: 62,
    terminal: "ttyS0",
    compatOption: "IA32_EMULATION",
    debugging: {
      breakpointBytes: 1,
      counter: 16,
      stack: 7,
      result: 0,
      arguments: [5, 4, 3],
      savedRegisters: [10, 5, 11, 12, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16],
    },
    // no_timer_check: on a busy host the timer check fails by chance, and the kernel panics.
    kernelArgs: ["earlyprintk=serial", "reboot=t", "no_timer_check"],
    options: { on: [...GUEST_OPTIONS, "SERIAL_8250", "SERIAL_8250_CONSOLE"], off: ["CMDLINE_OVERRIDE"] },
  },
  arm64: {
    host: "arm64",
    crossPrefix: "aarch64-linux-gnu-",
    crossPackages: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    qemu: "qemu-system-aarch64",
    qemuPackage: "qemu-system-arm",
    machine: {
      kvm: ["-machine", "virt,gic-version=max", "-cpu", "host"],
      tcg: ["-machine", "virt,gic-version=3", "-cpu", "cortex-a57"],
    },
    image: { target: "Image", path: "arch/arm64/boot/Image" },
    elfMachine: 183,
    terminal: "ttyAMA0",
    compatOption: "COMPAT",
    debugging: {
      breakpointBytes: 4,
      counter: 32,
      stack: 31,
      link: 30,
      result: 0,
      arguments: [0, 1, 2],
      savedRegisters: Array.from({ length: 33 }, (_, index) => index),
    },
    kernelArgs: [],
    options: {
      on: [...GUEST_OPTIONS, "SERIAL_AMBA_PL011", "SERIAL_AMBA_PL011_CONSOLE", "PCI_HOST_GENERIC"],
      off: ["CMDLINE_FORCE"],
    },
  },
};
