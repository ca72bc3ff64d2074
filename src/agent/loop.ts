import { prompt, quoted } from "../case/prompts.js";
import { answerCalls, CALLS_IN_A_STEP } from "./calls.js";
import { type Agent, Conversation } from "./conversation.js";
import { type Memory, tokensOf } from "./memory.js";
import { specificationOf, type Tool } from "./tool.js";

/** Steps in a row that brought nothing new, after which the model is taken to be stuck. */
const IDLE_STEPS = 3;

export interface Task<Result> {
  instructions: string;
  /** The first message. */
  opening: string;
  tools: Tool<Result>[];
  /** The tool that the model is asked to end with. */
  finish: Tool<Result>;
  /** The maximum number of model calls. */
  steps: number;
  /** The share of the run's tokens and time after which the model has to finish. */
  until: number;
  memory: Memory;
  /** Whether results are shown with their numbers (`[#3]`), for tools that take such numbers as arguments. */
  numbersResults?: boolean;
  /** What a new conversation has to know besides memory, such as the edits so far. */
  state?(): string;
}

export interface Ending<Result> {
  /** Undefined if the model never finished. */
  result?: Result | undefined;
  /** The last text that the model wrote outside a tool call. */
  thought: string;
}

/** The agent loop, shared by all flows: the model calls tools, step by step, until one of them gives a result. */
export async function runLoop<Result>(agent: Agent, task: Task<Result>): Promise<Ending<Result>> {
  const { run, trajectory } = agent;
  const { finish, steps, memory } = task;
  const thoughts: string[] = [];
  let conversation = converse(agent, task, thoughts, steps);
  let shown = tokensOf(memory.held());
  let [idle, onlyTalked] = [0, false];

  for (let left = steps; left > 0; left--) {
    const hurry = run.hurry(conversation.position(), task.until);
    const last = left === 1 || idle >= IDLE_STEPS || hurry.applies;
    if (last) conversation.tell(`This is your last step: call ${finish.name} now, with what you know.`);
    else if (left === 3 && steps > 3) conversation.tell(countdown(left, finish));

    const { thought, calls, broken } = await conversation.next();
    hurry.settle();
    run.emit({ type: "step", trajectory, step: steps - left + 1, thought });
    if (thought) thoughts.push(thought);

    const known = memory.all.length;
    const result = await answerCalls(agent, conversation, task, calls, last);
    const talked = calls.length === 0 && !broken;
    if (result !== undefined || last || (talked && onlyTalked)) return { result, thought: thoughts.at(-1) ?? "" };
    if (talked) conversation.tell(`Call a tool, or ${finish.name} if you have finished.`);
    onlyTalked = talked;
    idle = memory.all.length > known ? 0 : idle + 1;

    shown += tokensOf(memory.all.slice(known));
    if (shown <= memory.budget) continue;
    memory.makeRoom(known + 1);
    conversation = converse(agent, task, thoughts, left - 1);
    shown = tokensOf(memory.held());
  }
  return { thought: thoughts.at(-1) ?? "" };
}

const countdown = (steps: number, finish: { name: string }): string =>
  `From here you have ${steps} steps, the last of them for ${finish.name}.`;

/** Starts a conversation: the first, or a replacement for one that has outgrown the memory budget. */
function converse<Result>(agent: Agent, task: Task<Result>, thoughts: string[], steps: number): Conversation {
  const { instructions, opening, tools, finish, memory } = task;
  const working = tools.length > 0 ? prompt("using-tools", { calls: CALLS_IN_A_STEP }) : "";
  const specifications = [...tools, finish].map(specificationOf);
  const conversation = new Conversation(agent, `${instructions}\n\n${working}`.trim(), specifications);
  const parts = [
    opening,
    quoted("your-notes", thoughts.join("\n\n")),
    quoted("memory", memory.render()),
    task.state?.(),
  ];
  conversation.tell([...parts, tools.length > 0 && countdown(steps, finish)].filter(Boolean).join("\n\n"));
  return conversation;
}
