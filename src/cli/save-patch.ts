import { writeFile } from "node:fs/promises";
import { z } from "zod";
import { printable } from "../contract/printable.js";
import type { Session } from "./session.js";
import { printNote } from "./terminal.js";

export const outputField = z.string().min(1).optional().describe("Also write the patch, byte for byte, to this file");

/** Writes the patch to the `--output` file. A failure does not throw, so that the costly result is still printed. */
export async function savePatch(patch: string | null | undefined, file: unknown, { json }: Session): Promise<void> {
  if (!patch) return;
  if (typeof file === "string") {
    await writeFile(file, patch).catch(({ code }: NodeJS.ErrnoException) => {
      printNote(`The patch could not be written to ${file} (${code}).`);
      process.exitCode = 2;
    });
  } else if (!json && printable(patch) !== patch) {
    printNote("The patch holds control characters, which are not printed as they are. Get it with --output or --json.");
  }
}
