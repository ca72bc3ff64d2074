import { crc32 } from "node:zlib";

/** A hash for finding duplicates among stored bytes. It can collide, so compare the bytes that are found. */
export function contentHash(bytes: Uint8Array, more?: Uint8Array): number {
  const crc = more ? crc32(more, crc32(bytes)) : crc32(bytes);
  return crc * 2 ** 20 + (bytes.length % 2 ** 20);
}
