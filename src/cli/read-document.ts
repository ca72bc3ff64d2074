import { MAX_REPORT_BYTES } from "../contract/crash.js";
import { MAX_PATCH_BYTES } from "../contract/validation.js";
import { readText } from "../data/read-text.js";
import { portablePatch } from "../parse/diff/bytes.js";
import { printNote } from "./terminal.js";

/** The text of a file argument. */
export async function readDocument(path: string, field: string, keepsBytes = false): Promise<string> {
  const bytes = field === "report" ? MAX_REPORT_BYTES : MAX_PATCH_BYTES;
  const { text, lossy, bytes: read } = await readText(path, { bytes, remedy: "Cut it down to the part that matters." });
  if (lossy && keepsBytes) return portablePatch(read.toString("latin1"));
  if (lossy) printNote(`Not all of ${path} is UTF-8, and the bytes that are not were replaced.`);
  return text;
}
