import { z } from "zod";
import { Conversation, type Speaker } from "../conversation.js";
import { prompt, quoted } from "../prompts.js";
import type { Tool } from "../tool.js";
import type { Memory } from "./memory.js";

const keep = {
  name: "keep",
  description: "Keep these results, and drop the rest.",
  input: z.object({ items: z.array(z.number().int()).describe("Their numbers, as in [#3]") }),
} satisfies Tool;

/** The paper's filter. If the model names nothing that is held, everything stays. */
export async function filterMemory(speaker: Speaker, memory: Memory, context: string): Promise<void> {
  const held = memory.held();
  if (held.length < 2) return;
  const conversation = new Conversation(speaker, prompt("filter"));
  conversation.tell(context);
  conversation.tell(quoted("memory", memory.renderAll(held)));
  const kept = (await conversation.requireCall([keep]))?.input.items ?? [];
  const going = held.map(({ id }) => id).filter((id) => !kept.includes(id));
  memory.drop(going.length < held.length ? going : [], "filter");
}
