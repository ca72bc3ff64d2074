import { randomBytes } from "node:crypto";
import type { Binary } from "./binary.js";
import { asOctal, outputOf } from "./binutils.js";
import type { Gdb } from "./gdb.js";

interface Unit {
  offset: bigint;
  length: bigint;
  /** The unit's address range that contains the requested address. */
  from: bigint;
  to: bigint;
}

/** Copies `.debug_aranges` out first. Given the whole file, readelf would go through all of `.debug_info`. */
const LIST_RANGES = `file=$(mktemp) || exit
"$0" -S --keep-section=.debug_aranges -j .debug_aranges "$1" "$file" && readelf --debug-dump=aranges "$file" 2>/dev/null
rm -f "$file"`;

/** The compilation unit that contains an address. Undefined without `.debug_aranges`, which clang leaves out. */
async function unitAt({ run, path, crossPrefix }: Binary, address: bigint): Promise<Unit | undefined> {
  const listing = await outputOf(run, ["sh", "-c", LIST_RANGES, `${crossPrefix}objcopy`, path]);
  const units = listing.split("Offset into .debug_info:").slice(1);
  const offsetOf = (unit: string): bigint => BigInt(/\w+/.exec(unit)?.[0] ?? 0);
  for (const [index, unit] of units.entries()) {
    for (const [, start, size] of unit.matchAll(/^ +([0-9a-f]{16}) ([0-9a-f]{16})$/gm)) {
      const from = BigInt(`0x${start}`);
      const to = from + BigInt(`0x${size}`);
      if (address < from || address >= to) continue;
      const next = units[index + 1];
      // The last unit's length is unknown. Given 0, gdb works it out.
      return { offset: offsetOf(unit), length: next ? offsetOf(next) - offsetOf(unit) : 0n, from, to };
    }
  }
  return undefined;
}

/** Version 8 of the "Index Section Format" in gdb's manual, with one unit, one range and no names. */
function indexOf({ offset, length, from, to }: Unit): Buffer {
  const [units, ranges, names, pool] = [24, 40, 60, 68];
  const index = Buffer.alloc(pool + 4);
  for (const [place, value] of [8, units, ranges, ranges, names, pool].entries()) index.writeUInt32LE(value, 4 * place);
  for (const [place, value] of [offset, length, from, to].entries())
    index.writeBigUInt64LE(BigInt.asUintN(64, value), units + 8 * place);
  return index;
}

/**
 * gdb indexes all debug information before its first answer, which takes seconds for a kernel. So this runs `load` with
 * an index of only the address's compilation unit in gdb's index cache. Returns false, without calling `load`, if no
 * such index can be made.
 */
export async function loadOneUnit(
  gdb: Gdb,
  binary: Binary,
  address: bigint,
  load: () => Promise<void>,
): Promise<boolean> {
  const unit = binary.buildId && !binary.isModule ? await unitAt(binary, address) : undefined;
  if (!unit) return false;
  const folder = `/tmp/faultline-index-${randomBytes(6).toString("hex")}`;
  await gdb.ask(
    `shell mkdir -m 700 ${folder} && printf '${asOctal(indexOf(unit))}' >${folder}/${binary.buildId}.gdb-index`,
  );
  await gdb.ask(`set index-cache directory ${folder}`);
  await gdb.ask("set index-cache enabled on");
  await load();
  await gdb.ask("set index-cache enabled off");
  await gdb.ask(`shell rm -r ${folder}`);
  return true;
}
