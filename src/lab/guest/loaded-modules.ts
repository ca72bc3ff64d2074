import type { GdbStub } from "./gdb-stub.js";

/** The kernel functions that reveal a module load: the first gets the section addresses, the second runs its init. */
export const MODULE_LOADER = ["module_finalize", "do_init_module"];
/** The position of `name` in `struct module`, after `state` and `list`. */
const MODULE_NAME = { offset: 24n, bytes: 56 };
const SECTION_HEADER_BYTES = 64;

const textAt = (bytes: Buffer, start: number): string => bytes.toString("latin1", start).split("\0", 1)[0] ?? "";

export async function readModuleName(gdb: GdbStub, module: bigint): Promise<string> {
  return textAt(await readOrZeros(gdb, module + MODULE_NAME.offset, MODULE_NAME.bytes), 0);
}

/** Reads a module's final section addresses from the ELF headers that the kernel passes to `module_finalize`. */
export async function readSections(gdb: GdbStub, header: bigint, headers: bigint): Promise<Map<string, bigint>> {
  const elf = await readOrZeros(gdb, header, 64);
  const table = await readOrZeros(gdb, headers, elf.readUInt16LE(60) * SECTION_HEADER_BYTES);
  const sections = Array.from({ length: elf.readUInt16LE(60) }, (_, index) => {
    const fields = table.subarray(index * SECTION_HEADER_BYTES);
    return {
      name: fields.readUInt32LE(0),
      address: fields.readBigUInt64LE(16),
      offset: fields.readBigUInt64LE(24),
      size: fields.readUInt32LE(32),
    };
  });
  const strings = sections[elf.readUInt16LE(62)];
  const names = strings
    ? await readOrZeros(gdb, header + strings.offset, Math.min(strings.size, 2 ** 20))
    : Buffer.alloc(0);
  return new Map(sections.map(({ name, address }) => [textAt(names.subarray(name, name + 512), 0), address]));
}

async function readOrZeros(gdb: GdbStub, address: bigint, length: number): Promise<Buffer> {
  return Buffer.concat([await gdb.read(address, length)], length);
}
