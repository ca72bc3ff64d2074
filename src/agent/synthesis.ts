import { z } from "zod";
import type { Draft } from "./candidates.js";
import { checkCitations, inventedInCode, missingFrom } from "./citations.js";
import { Conversation, type Speaker, type Text } from "./conversation.js";
import type { FixTask } from "./fix-task.js";
import type { ToolCall } from "./model/model.js";
import { applyEdits, type Edit, edit, rewrite } from "./patch/edits.js";
import { prefixesOf, styledSubject } from "./patch/subject.js";
import { prompt, quoted } from "./prompts.js";
import type { Excerpt, Memory, MemoryItem } from "./research/memory.js";
import type { Tool } from "./tool.js";

const PROPOSALS_IN_A_ROUND = 4;

export const messageFields = {
  subject: z.string().trim().min(1).max(200),
  explanation: z.string().trim().min(1).max(10_000).describe("The commit message's body"),
};

const proposalFields = z.object({
  hypothesis: z.string().min(1).describe("The cause, from the mistake to the crash, citing `path:line` and commits"),
  edits: z.array(edit).min(1).max(50),
  ...messageFields,
  fixes: z.string().optional().describe("The hash of the commit that brought the fault"),
});
type Proposal = z.infer<typeof proposalFields>;

const researchMore = {
  name: "research_more",
  description: "Go back to the code with a question, when memory lacks something that the patch depends on.",
  input: z.object({ question: z.string().min(1) }),
} satisfies Tool;

export type Move = { draft: Draft } | { question: string };

/** The conversation in which a model turns research into patches, and hears what became of each. */
export class Synthesis {
  private readonly conversation: Conversation;
  private readonly propose: Tool<Proposal>;
  private readonly seen: Excerpt[] = [];
  private pending: ToolCall | undefined;

  constructor(
    private readonly speaker: Speaker,
    private readonly task: FixTask,
    private readonly memory: Memory,
  ) {
    const moreEdits = speaker.run.uses("more-edits");
    this.conversation = new Conversation(
      speaker,
      prompt("synthesis", { moreEdits: moreEdits ? prompt("more-edits") : "" }),
    );
    const rewrites = z.array(rewrite.transform((given): Edit => ({ action: "replace", ...given }))).min(1);
    this.propose = {
      name: "propose_patch",
      description: "Propose the whole patch, as edits to the original code.",
      input: moreEdits ? proposalFields : proposalFields.extend({ edits: rewrites }),
    };
  }

  /** Results as the model will see them, noted as read. */
  show(items: MemoryItem[]): () => string {
    this.seen.push(...items.flatMap((item) => item.excerpts ?? []));
    return () => quoted("memory", this.memory.renderAll(items));
  }

  async begin(context: string): Promise<void> {
    const { run } = this.speaker;
    this.conversation.tell(context);
    this.conversation.tell(this.show(this.memory.held()));
    const styles: string[] = [];
    for (const path of run.uses("commit-search") ? this.memory.openFiles().slice(0, 6) : []) {
      const prefixes = (await prefixesOf(run, path)).slice(0, 2);
      if (prefixes.length > 0) styles.push(`${path}: ${prefixes.map((prefix) => JSON.stringify(prefix)).join(" or ")}`);
    }
    if (styles.length > 0) this.conversation.tell(quoted("subject-prefixes", styles.join("\n")));
  }

  /** Tells the model what came of its last move. */
  reply(text: Text): void {
    if (this.pending) this.conversation.answer(this.pending, text);
  }

  /** A usable patch or a question; undefined if the model produces neither. */
  async next({ mayResearch }: { mayResearch: boolean }): Promise<Move | undefined> {
    const { run, trajectory } = this.speaker;
    const tools: Tool<Proposal | { question: string }>[] = [this.propose, ...(mayResearch ? [researchMore] : [])];
    for (let left = run.uses("edit-feedback") ? PROPOSALS_IN_A_ROUND : 1; left > 0; left--) {
      const move = await this.conversation.requireCall(tools);
      if (!move) return undefined;
      this.pending = move.call;
      if ("question" in move.input) return move.input;

      const { edits, hypothesis, explanation, fixes } = move.input;
      const { changes, problems } = await applyEdits(edits, { run, repository: this.task.repository, seen: this.seen });
      const sources = { files: this.memory.explored().files, given: this.task.triage.crash.text };
      const missing = missingFrom((await checkCitations(run, explanation, sources)).citations);
      // On the last try the citation is taken out, and the patch is kept.
      if (missing.length > 0 && left > 1)
        problems.push(`The explanation cites what does not exist: ${missing.join(", ")}.`);
      for (const sha of await inventedInCode(run, changes)) problems.push(`The code names ${sha}, which is no commit.`);
      if (problems.length > 0) {
        this.conversation.reject(
          move.call,
          `${problems.join("\n")}\nNothing was applied. Propose the whole patch again.`,
        );
        continue;
      }
      run.emit({ type: "hypothesis", trajectory, text: (await checkCitations(run, hypothesis, sources)).text });
      const subject = await styledSubject(run, move.input.subject, changes[0]?.path ?? "");
      return { draft: { origin: "model", changes, subject, explanation, hypothesis, fixes } };
    }
    return undefined;
  }
}
