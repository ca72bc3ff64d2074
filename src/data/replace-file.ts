import { renameSync, writeFileSync } from "node:fs";

/** A reader sees the old text or the new, even after a power cut. Only one process may write the file at a time. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { flush: true });
  renameSync(`${path}.new`, path);
}
