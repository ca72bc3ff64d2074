const ELF_MAGIC = 0x7f454c46;
const PT_INTERP = 3;

/** Whether the bytes are an ELF file that names no loader, and so runs where there is no C library. */
export function isStaticExecutable(bytes: Uint8Array): boolean {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes.length < 64 || view.getUint32(0) !== ELF_MAGIC) return false;
  const isWide = bytes[4] === 2;
  const isLittle = bytes[5] === 1;
  const table = isWide ? Number(view.getBigUint64(32, isLittle)) : view.getUint32(28, isLittle);
  const size = view.getUint16(isWide ? 54 : 42, isLittle);
  const count = view.getUint16(isWide ? 56 : 44, isLittle);
  if (count === 0 || size < 4 || table + size * count > bytes.length) return false;
  const types = Array.from({ length: count }, (_, index) => view.getUint32(table + index * size, isLittle));
  return !types.includes(PT_INTERP);
}
