import type { Architecture } from "../../contract/validation.js";

const names = (...lists: string[]): string[] => lists.join(" ").split(" ");

/** The folder under arch/. */
export const SOURCE_ARCHITECTURES: Record<Architecture, string> = { x86_64: "x86", arm64: "arm64" };

/** The options of the base config. Those that a revision lacks are skipped, so old and new names can both be listed. */
export interface Base {
  /** What the guest cannot do without. */
  needed: string[];
  /** `on` and `off` are defaults, which a report's needs override. */
  on: string[];
  off: string[];
}

const EVERYWHERE: Base = {
  needed: names(
    "64BIT SMP MODULES MODULE_UNLOAD PCI BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT PRINTK TTY",
    "PROC_FS PROC_SYSCTL SYSFS DEVTMPFS TMPFS KALLSYMS DEBUG_KERNEL",
  ),
  on: names(
    // EXPERT shows the prompts of what is turned off below. Until Linux 6.6, EMBEDDED did so only by selecting it.
    "EXPERT CC_OPTIMIZE_FOR_SIZE SYSVIPC PRINTK_TIME DEBUG_FS DEBUG_INFO_REDUCED",
  ),
  off: names(
    "LOCALVERSION_AUTO WERROR PREEMPT_DYNAMIC CROSS_MEMORY_ATTACH SYSFS_SYSCALL FHANDLE AIO IO_URING RSEQ",
    "CPU_MITIGATIONS SUSPEND ACPI EFI VIRTUALIZATION SECCOMP STACKPROTECTOR RANDOMIZE_KSTACK_OFFSET GCC_PLUGINS",
    "BLOCK COREDUMP COMPACTION VM_EVENT_COUNTERS FW_LOADER ALLOW_DEV_COREDUMP PCIEASPM VGA_ARB",
    "VT INPUT SERIO HID_SUPPORT LEGACY_PTYS HW_RANDOM DEVMEM HWMON USB_SUPPORT VIRTIO_MENU VHOST_MENU",
    "SURFACE_PLATFORMS IOMMU_SUPPORT DNOTIFY MISC_FILESYSTEMS DEBUG_MISC RCU_TRACE FTRACE",
    // Each of these comes by default with a subsystem that a report may need, and takes long to compile.
    "WIRELESS WLAN ETHERNET NETWORK_FILESYSTEMS PTP_1588_CLOCK CRYPTO_HW SND_PCI",
  ),
};

const BY_ARCHITECTURE: Record<Architecture, Base> = {
  x86_64: {
    needed: names("X86_64 SERIAL_8250 SERIAL_8250_CONSOLE"),
    on: names("HYPERVISOR_GUEST PARAVIRT PVH UNWINDER_FRAME_POINTER"),
    off: names(
      "X86_EXTENDED_PLATFORM X86_PLATFORM_DEVICES X86_MCE DMI MICROCODE MTRR RELOCATABLE X86_DEBUG_FPU",
      "X86_VERBOSE_BOOTUP PCSPKR_PLATFORM SERIAL_8250_PCI SERIAL_8250_EXAR SERIAL_8250_LPSS SERIAL_8250_MID",
      "SERIAL_8250_PERICOM PCI_QUIRKS PERF_EVENTS_INTEL_UNCORE PERF_EVENTS_INTEL_RAPL PERF_EVENTS_INTEL_CSTATE",
      "PERF_EVENTS_AMD_UNCORE",
    ),
  },
  arm64: {
    needed: names("ARM64 SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE PCI_HOST_GENERIC"),
    on: [],
    off: [],
  },
};

export function baseFor(arch: Architecture): Base {
  const own = BY_ARCHITECTURE[arch];
  const both = (list: keyof Base): string[] => [...EVERYWHERE[list], ...own[list]];
  return { needed: both("needed"), on: both("on"), off: both("off") };
}

/** The first of these that the revision has is used. Since Linux 5.18, choosing a DWARF version selects DEBUG_INFO. */
export const DEBUG_INFO = ["DEBUG_INFO_DWARF4", "DEBUG_INFO"];

/** Kconfig recomputes these. They are written only to tell a reader which compiler the config is for. */
export const COMPILER_OPTIONS = ["CC_VERSION_TEXT", "CC_IS_CLANG", "CLANG_VERSION"];
