import { crc32 } from "node:zlib";

/** A number under which stored bytes can be found again. Different bytes may share it, so compare what is found. */
export function contentHash(bytes: Uint8Array, more?: Uint8Array): number {
  const crc = more ? crc32(more, crc32(bytes)) : crc32(bytes);
  return crc * 2 ** 20 + (bytes.length % 2 ** 20);
}
