import type { KernelTarget } from "../../contract/validation.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { optionsOf, withOptions } from "./config.js";

const FOR_DISKS = ["BLOCK", "BLK_DEV", "VIRTIO_MENU", "VIRTIO_PCI", "VIRTIO_BLK"];
/** PCI turns these on by default. If only the guest needs PCI, they are turned off to save build time. */
const PCI_EXTRAS = [
  ...["PCI_QUIRKS", "PCIEASPM", "VGA_ARB", "SERIAL_8250_PCI", "SERIAL_8250_EXAR", "SERIAL_8250_LPSS"],
  ...["SERIAL_8250_MID", "SERIAL_8250_PERICOM", "PERF_EVENTS_INTEL_UNCORE", "PERF_EVENTS_INTEL_RAPL"],
  "PERF_EVENTS_INTEL_CSTATE",
];
const ELF_32 = "\x7fELF\x01";

/** The target's config, with what the guest and the reproducer cannot do without. */
export function withGuestOptions({ config, arch, disks, swap, compilerFlags, files }: KernelTarget): string {
  const { options, compatOption } = ARCHITECTURE_FACTS[arch];
  const given = optionsOf(config);
  const hasDisks = disks || swap || /^[ym]$/.test(given.get("EXT4_FS") ?? "");
  const is32Bit =
    compilerFlags?.includes("-m32") || files?.some(({ data }) => atob(data.slice(0, 8)).startsWith(ELF_32));
  return withOptions(config, {
    on: [...options.on, ...(hasDisks ? FOR_DISKS : []), ...(swap ? ["SWAP"] : []), ...(is32Bit ? [compatOption] : [])],
    off: [
      ...options.off,
      // Stripping the guest's modules removes their signatures, so signatures cannot be enforced.
      ...(given.get("MODULE_SIG_FORCE") === "y" ? ["MODULE_SIG_FORCE"] : []),
      ...(given.get("PCI") === "y" ? [] : PCI_EXTRAS.filter((name) => !given.has(name))),
    ],
  });
}

/** Adds line tables to a config, and with `types` full debug information. A config that has enough is unchanged. */
export function withDebugInfo(config: string, types: boolean): string {
  const given = optionsOf(config);
  const hasLines = /^CONFIG_DEBUG_INFO(?:_DWARF\w+)?=y/m.test(config);
  const partial = ["DEBUG_INFO_SPLIT", ...(types ? ["DEBUG_INFO_REDUCED"] : [])];
  if (hasLines && !partial.some((name) => given.get(name) === "y")) return config;
  const on = hasLines ? [] : ["DEBUG_KERNEL", "DEBUG_INFO", "DEBUG_INFO_DWARF4"];
  return withOptions(config, { on, off: ["DEBUG_INFO_NONE", ...partial] });
}
