import type { FixAnswer, FixInput } from "../contract/operations/research.js";
import type { FixParts } from "./parts.js";

export async function runFix(_input: FixInput, _parts: FixParts): Promise<FixAnswer> {
  throw new Error("fix is not built yet");
}
