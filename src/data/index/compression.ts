import lz4 from "lz4-napi";
import { EnvironmentError } from "../../contract/errors.js";

// LZ4 takes more room than deflate, but a search with no literal reads every byte, and LZ4 is several times quicker.

export function compress(data: Buffer | string): Buffer {
  return lz4.compressSync(data);
}

export const decompressText = (data: Buffer): string => decompress(data).toString();

export function decompress(data: Buffer): Buffer {
  try {
    return lz4.uncompressSync(data);
  } catch {
    const remedy = "Run `faultline verify`, which says how to repair it.";
    throw new EnvironmentError("damaged-index", "The index holds text that cannot be decompressed.", remedy);
  }
}
