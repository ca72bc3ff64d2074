import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readRecord, writeRecord } from "../cache/records.js";

const products = z.object({
  config: z.string(),
  /** Its hash. Builds are stamped alike, so the same code gives the same image. */
  image: z.string(),
});
type Products = z.infer<typeof products>;

/** What a kernel's build tree holds now, and what it held after its last unpatched build. */
export interface ProductRecord {
  config(): Promise<string>;
  image(): Promise<string>;
  unpatched(): Promise<Products | undefined>;
  rememberAsUnpatched(): Promise<void>;
}

export function openProducts(out: string, imagePath: string): ProductRecord {
  // Beside the output folder, where no build or test can write.
  const record = join(dirname(out), "unpatched.json");
  const read = (path: string): Promise<Buffer> => readFile(join(out, path)).catch(() => Buffer.alloc(0));
  const config = async (): Promise<string> => (await read(".config")).toString();
  const image = async (): Promise<string> =>
    createHash("sha256")
      .update(await read(imagePath))
      .digest("hex");
  return {
    config,
    image,
    unpatched: () => readRecord(record, products),
    rememberAsUnpatched: async () => writeRecord(record, { config: await config(), image: await image() }),
  };
}
