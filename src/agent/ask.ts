import type { AskAnswer, AskInput } from "../contract/operations/research.js";
import type { ResearchParts } from "./parts.js";

export async function runAsk(_input: AskInput, _parts: ResearchParts): Promise<AskAnswer> {
  throw new Error("ask is not built yet");
}
