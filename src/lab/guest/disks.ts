import { existsSync, statSync } from "node:fs";
import { mkdir, open, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import type { KernelTarget } from "../../contract/validation.js";
import { optionsOf } from "../kernel/config.js";
import { findTool, SYSTEM_FOLDERS } from "../workspace.js";
import { type HostAccess, mayRead } from "./host-programs.js";

const WORK_BYTES = 4 * 2 ** 30;
/** Spelled out, since a newer mkfs turns on features that an older kernel cannot mount. */
const EXT4_FEATURES =
  "none,has_journal,ext_attr,dir_index,filetype,extent,flex_bg,sparse_super,large_file,huge_file,uninit_bg,dir_nlink,extra_isize";
/** The first PCI slot for our disks. It is high, so that disks added by --qemu-arg keep their device names. */
const FIRST_SLOT = 0x10;

export interface Disks {
  qemuArgs: string[];
  /** The user's images, which the sandbox must see. */
  images: string[];
  /** Shell commands for before the snapshot, and for each run. */
  boot: string[];
  setup: string[];
}

export function requireImages(access: HostAccess, { disks = [] }: KernelTarget): string[] {
  const images = disks.filter((disk) => typeof disk === "string");
  const missing = images.find((path) => !statSync(path, { throwIfNoEntry: false })?.isFile() || !mayRead(access, path));
  if (!missing) return images;
  const remedy = "Give --disk an image's path, or a size such as 512M. A worker must --expose the image.";
  throw new CallerError("not-found", `The disk image ${missing} was not found.`, remedy);
}

/** Sets up the user's disks, swap, and an ext4 working folder. With `snapshot=on`, QEMU never writes to the images. */
export async function attachDisks(
  access: HostAccess,
  target: KernelTarget,
  config: string,
  hasShell: boolean,
): Promise<Disks> {
  const { workspace } = access;
  const options = optionsOf(config);
  const has = (name: string): boolean => /^[ym]$/.test(options.get(name) ?? "");
  const canAttach = has("VIRTIO_PCI") && has("VIRTIO_BLK");
  if ((target.disks || target.swap) && !canAttach) {
    const remedy = "Give a kernel with CONFIG_VIRTIO_PCI and CONFIG_VIRTIO_BLK.";
    throw new CallerError("bad-input", "This kernel has no driver for the guest's disks.", remedy);
  }

  async function emptyDisk(name: string, bytes: number, format?: string[]): Promise<string> {
    const path = join(workspace.hostPath("guest"), "disks", `${name}-${bytes}`);
    if (existsSync(path)) return path;
    await mkdir(dirname(path), { recursive: true });
    const file = await open(`${path}.new`, "w");
    await file.truncate(bytes).finally(() => file.close());
    if (format)
      await workspace.run([...format, workspace.inside(`${path}.new`)], { cwd: "guest", writable: ["guest"] });
    await rename(`${path}.new`, path);
    return path;
  }

  const drives: { name: string; path: string }[] = [];
  const setup: string[] = [];
  const withDisk = (name: string, commands: string): string =>
    `for disk in /sys/block/vd*; do read -r serial <$disk/serial || :; disk=/dev/\${disk##*/}; if [ "$serial" = ${name} ]; then ${commands}; fi; done`;
  for (const [index, disk] of (target.disks ?? []).entries())
    drives.push({ name: `disk${index}`, path: typeof disk === "string" ? disk : await emptyDisk("empty", disk) });
  if (target.swap) {
    drives.push({ name: "swap", path: await emptyDisk("empty", target.swap * 2 ** 20) });
    setup.push(withDisk("swap", "mkswap $disk >/dev/null; swapon $disk"));
  }
  const mkfs = findTool("mkfs.ext4", SYSTEM_FOLDERS);
  // A machine type that the user chose may have no PCI bus, so it gets no working disk.
  const ownMachine = target.qemuArgs.some((argument) => /^--?(M|machine)$/.test(argument));
  if (canAttach && has("EXT4_FS") && mkfs && hasShell && !ownMachine) {
    const format = [mkfs, "-qF", "-O", EXT4_FEATURES, "-E", "lazy_itable_init=1,lazy_journal_init=1,root_owner=0:0"];
    drives.push({ name: "work", path: await emptyDisk("ext4", WORK_BYTES, format) });
    setup.push(withDisk("work", "mount -t ext4 -o noinit_itable $disk /root"));
  }

  const qemuArgs = drives.flatMap(({ name, path }, index) => {
    const file = workspace.inside(path).replaceAll(",", ",,");
    const format = path.endsWith(".qcow2") ? "qcow2" : "raw";
    const slot = (FIRST_SLOT + index).toString(16);
    return [
      ...["-drive", `if=none,id=${name},snapshot=on,format=${format},file.locking=off,file.filename=${file}`],
      ...["-device", `virtio-blk-pci,drive=${name},serial=${name},addr=0x${slot}`],
    ];
  });
  const drivers = ["VIRTIO_PCI", "VIRTIO_BLK"].filter((name) => drives.length > 0 && options.get(name) === "m");
  const boot = drivers.map((name) => `modprobe ${name.toLowerCase()}`);
  return { qemuArgs, images: requireImages(access, target), boot, setup };
}
