import { z } from "zod";
import type { Crash } from "../../contract/crash.js";
import { type AnyOperation, PLAIN } from "../../contract/operation.js";
import type { Feature } from "../../contract/operations/research.js";
import { type QueryInput, type QueryName, type QueryOutput, queries } from "../../contract/queries.js";
import { abridge } from "../prompts.js";
import type { Run } from "../run.js";
import type { Tool } from "../tool.js";
import type { Evidence, Memory } from "./memory.js";
import { numberLines, viewDefinitions } from "./source-view.js";
import { ringsAround, WideningSearch } from "./widening.js";

/** Where searches start, and which lines are marked. */
export interface Focus {
  crash?: Crash;
  files: string[];
}

export interface EvidenceTool extends Tool<Record<string, unknown>> {
  find(input: Record<string, unknown>): Promise<Evidence>;
}

interface Offer {
  query: QueryName;
  /** The paper's name for it, where it has one. */
  name?: string;
  limit: number;
  needs: Feature[];
  remark?: string;
}

const WIDENS = "Without `path`, hits come first from open files, then the crash's files, their folders, and the tree.";

const OFFERS: Offer[] = [
  { query: "def", name: "search_definition", limit: 5, needs: [], remark: "`>` marks a line that the crash names." },
  { query: "grep", name: "search_code", limit: 15, needs: [], remark: WIDENS },
  { query: "commits", name: "search_commits", limit: 8, needs: ["commit-search"], remark: WIDENS },
  { query: "show", limit: 15, needs: ["commit-search"] },
  { query: "lines", limit: 200, needs: ["index-tools"] },
  { query: "outline", limit: 100, needs: ["index-tools"] },
  { query: "callers", limit: 20, needs: ["index-tools"] },
  { query: "callees", limit: 40, needs: ["index-tools"] },
  { query: "refs", limit: 30, needs: ["index-tools"] },
  { query: "history", limit: 10, needs: ["index-tools", "commit-search"] },
  { query: "blame", limit: 150, needs: ["index-tools", "commit-search"] },
  { query: "links", limit: 0, needs: ["index-tools", "commit-search"] },
  { query: "similar", limit: 8, needs: ["index-tools", "commit-search"] },
];

const PAPER_HITS = 5;
/** Fields that could reach another tree, or commits that this one lacks. */
const PINNED = ["repo", "rev"];
/** Fields that the tool always sets. */
const ALWAYS_ON = ["showFunction"];
const LOOKS_AHEAD = ["all", "range"];
const MOST_LINES = 1000;
const LONGEST_LINE = 240;
const [RESULT_CHARACTERS, SOURCE_CHARACTERS] = [12_000, 40_000];

const answerParts = z.object({
  sha: z.string().optional(),
  results: z.array(z.object({ sha: z.string().nullish() })).default([]),
  next: z.string().nullish(),
  notes: z.array(z.string()),
});

function inputOf({ input }: AnyOperation, limit: number, run: Run): z.ZodObject {
  const withheld = [...PINNED, ...ALWAYS_ON, ...(run.settings.laterFixes ? [] : LOOKS_AHEAD)];
  const shape = Object.fromEntries(Object.entries(input.shape).filter(([field]) => !withheld.includes(field)));
  // A model that asks for everything gets a large page.
  const pageSize = z.number().int().min(0).default(limit);
  if (shape.limit) shape.limit = pageSize.transform((asked) => Math.min(asked || Infinity, limit * 5));
  return z.strictObject(shape);
}

/** The index's operations as the model's tools, with their own schemas, descriptions and rendering. */
export function evidenceTools(run: Run, memory: Memory, focus: Focus): EvidenceTool[] {
  const widening = new WideningSearch();
  // No one result may take more than half of memory.
  const room = (characters: number): number => Math.min(characters, Math.floor(memory.budget * 1.75));

  async function ask(query: QueryName, input: Record<string, unknown>): Promise<unknown> {
    if (query === "show") return showInFocus(input as QueryInput<"show">);
    // A range that is asked for by its end comes whole, as far as the largest page.
    if (query === "lines" && input.end)
      return run.query(query, { ...(input as QueryInput<"lines">), limit: MOST_LINES });
    if (query === "grep") return search(query, { ...input, showFunction: run.uses("index-tools") });
    return query === "commits" ? search(query, input) : run.query(query, input);
  }

  /** The first page ends with the last hunk that mentions the focus. */
  async function showInFocus(input: QueryInput<"show">): Promise<QueryOutput<"show">> {
    const answer = await run.query("show", input);
    const padded = !input.cursor && answer.focused > 0 && answer.focused < answer.hunks.length;
    return padded ? run.query("show", { ...input, limit: answer.focused }) : answer;
  }

  async function search(query: "grep" | "commits", input: Record<string, unknown>): Promise<unknown> {
    if (input.path) return run.query(query, input as QueryInput<typeof query>);
    const { cursor, limit, ...fields } = input as QueryInput<typeof query>;
    const from = widening.start(ringsAround(memory.openFiles(), focus.files), cursor);
    type Hit = QueryOutput<"grep" | "commits">["results"][number];
    const keyOf = (hit: Hit): string => ("sha" in hit ? hit.sha : `${hit.path}:${hit.line}`);
    return widening.page<Hit>(from, limit, keyOf, (page) => run.query(query, { ...fields, ...page }));
  }

  function view(query: QueryName, answer: unknown): Evidence {
    if (query === "def")
      return viewDefinitions((answer as QueryOutput<"def">).results, focus.crash, room(SOURCE_CHARACTERS));
    if (query === "lines") return viewLines(answer as QueryOutput<"lines">, room(SOURCE_CHARACTERS));
    const operation: AnyOperation = queries[query];
    const lines = operation.render(answer, PLAIN).split("\n");
    const whole = lines
      .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)} [cut]` : line))
      .join("\n");
    const text = abridge(whole, room(RESULT_CHARACTERS));
    return { text: text === whole ? text : `${text}\n[A smaller limit pages through what was cut.]` };
  }

  return OFFERS.filter(({ needs }) => needs.every((feature) => run.uses(feature))).map((offer) => {
    const { query, name = query, remark } = offer;
    const operation: AnyOperation = queries[query];
    const limit = offer.name && !run.uses("index-tools") ? PAPER_HITS : offer.limit;
    return {
      name,
      description: [`${operation.summary}.`, operation.description, remark].filter(Boolean).join(" "),
      input: inputOf(operation, limit, run),
      async find(input) {
        const answer = await ask(query, input);
        const { text, excerpts } = view(query, answer);
        const { sha, results, next, notes } = answerParts.parse(answer);
        const more = next ? [`More results: repeat the call with cursor ${JSON.stringify(next)}.`] : [];
        const commits = [sha, ...results.map((result) => result.sha)].flatMap((found) => found ?? []);
        // Each result carries all of its notes, since memory may drop the earlier one that said the same.
        return { text: [text, ...[...notes, ...more].map((note) => `[${note}]`)].join("\n"), excerpts, commits };
      },
    };
  });
}

function viewLines({ path, results }: QueryOutput<"lines">, room: number): Evidence {
  const startLine = results[0]?.line;
  if (startLine === undefined) return { text: "No lines." };
  const lines = numberLines(
    results.map(({ text }) => text),
    startLine,
  );
  const text = abridge(lines.join("\n"), room);
  const shown = text.split("\n").filter((line) => /^\d/.test(line)).length;
  return { text, excerpts: [{ path, startLine, endLine: startLine + shown - 1 }] };
}
