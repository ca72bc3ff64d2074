import type { Architecture } from "../../contract/validation.js";

export interface ArchitectureFacts {
  /** Node's name for a host of this architecture. */
  host: string;
  crossPrefix: string;
  crossPackages: string;
  qemu: string;
  qemuPackage: string;
  machine: { kvm: string[]; tcg: string[] };
  image: { target: string; path: string };
  kernelArgs: string[];
  /** What the guest cannot do without, switched on in every config. */
  options: string[];
}

const GUEST_OPTIONS = ["BLK_DEV_INITRD", "BINFMT_ELF", "PRINTK", "TTY", "PROC_FS", "PROC_SYSCTL", "SYSFS", "DEVTMPFS"];

export const ARCHITECTURE_FACTS: Record<Architecture, ArchitectureFacts> = {
  x86_64: {
    host: "x64",
    crossPrefix: "x86_64-linux-gnu-",
    crossPackages: "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
    qemu: "qemu-system-x86_64",
    qemuPackage: "qemu-system-x86",
    machine: { kvm: ["-cpu", "host"], tcg: [] },
    image: { target: "bzImage", path: "arch/x86/boot/bzImage" },
    // On a busy host the timer check fails by chance, and panics.
    kernelArgs: ["console=ttyS0", "earlyprintk=serial", "reboot=t", "no_timer_check"],
    options: [...GUEST_OPTIONS, "SERIAL_8250", "SERIAL_8250_CONSOLE"],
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
    kernelArgs: ["console=ttyAMA0"],
    options: [...GUEST_OPTIONS, "SERIAL_AMBA_PL011", "SERIAL_AMBA_PL011_CONSOLE"],
  },
};
