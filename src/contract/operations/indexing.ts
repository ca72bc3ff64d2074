import { z } from "zod";
import { defineOperation } from "../operation.js";
import { gitName, pageEndFields, pageFields, scopeFields } from "../scope.js";
import { amount, counted } from "../wording.js";

export const STAGES = ["code", "history", "embeddings"] as const;
export type Stage = (typeof STAGES)[number];

export const index = defineOperation({
  summary: "Index a repository's code and history",
  description:
    "Indexes the code of each revision, the history of every branch and tag, and last the commits' embeddings. " +
    "Only what is new is read, and a stopped run resumes.",
  example: "~/src/linux --tags v6.1..v6.6",
  positional: ["repo"],
  local: ["embeddingModel", "embeddingUrl", "embedWhole", "reembed"],
  input: z.object({
    repo: gitName.describe("A git repository's folder, or the name of one that is already indexed"),
    rev: z.array(gitName).optional().describe("A tag, branch or commit; default HEAD"),
    tags: gitName.optional().describe("Every tag in FROM..TO, both included, or every tag that matches a glob"),
    only: z.array(z.enum(STAGES)).optional().describe("The stages to run; default all"),
    embedLimit: z.number().int().min(1).optional().describe("Embed only this many of the newest commits"),
    embeddingModel: z.string().optional().describe("The embedding model's name; default: the index's own"),
    embeddingUrl: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("An OpenAI-compatible endpoint to embed with, in place of a local model"),
    embedWhole: z
      .boolean()
      .optional()
      .describe("Have the local model read whole commits, not each word once: far slower"),
    reembed: z.boolean().optional().describe("Drop the index's vectors and embed again, as for another model"),
  }),
  output: z.object({
    repo: z.string(),
    revisions: z.array(z.object({ rev: z.string(), commit: z.string() })),
    code: z
      .object({ files: z.number(), parsed: z.number(), definitions: z.number(), seconds: z.number() })
      .optional()
      .describe("Files in the revisions, file versions newly parsed, and the definitions in those"),
    history: z.object({ commits: z.number(), added: z.number(), seconds: z.number() }).optional(),
    embeddings: z
      .object({ model: z.string(), embedded: z.number(), added: z.number(), seconds: z.number() })
      .optional(),
    notes: z.array(z.string()),
  }),
  render({ repo, revisions, code, history, embeddings }, style) {
    const took = (seconds: number): string => style.faint(`${seconds.toFixed(1)} s`);
    const [first] = revisions;
    const what =
      first && revisions.length === 1 ? `${first.rev} (${first.commit.slice(0, 12)})` : `${revisions.length} revisions`;
    return [
      style.strong(first ? `Indexed ${repo} at ${what}` : `Indexed ${repo}`),
      code &&
        `  code        ${counted(code.files, "file")}, ${amount(code.parsed)} new, with ${counted(code.definitions, "definition")}  ${took(code.seconds)}`,
      history &&
        `  history     ${counted(history.commits, "commit")}, ${amount(history.added)} new  ${took(history.seconds)}`,
      embeddings &&
        `  embeddings  ${counted(embeddings.embedded, "commit")}, ${amount(embeddings.added)} new, by ${embeddings.model}  ${took(embeddings.seconds)}`,
    ]
      .filter(Boolean)
      .join("\n");
  },
});

export const remove = defineOperation({
  summary: "Remove an indexed revision and reclaim its space",
  description: "Drops the revision and every file version that no other revision holds. History is shared, and stays.",
  example: "v6.2-rc1",
  positional: ["rev"],
  input: z.object({ rev: z.string().min(1).describe("An indexed tag, branch or commit"), repo: scopeFields.repo }),
  output: z.object({ repo: z.string(), commit: z.string(), freedBytes: z.number(), notes: z.array(z.string()) }),
  render: ({ repo, commit, freedBytes }) =>
    `Removed ${commit.slice(0, 12)} from ${repo}, freeing ${(freedBytes / 1e6).toFixed(1)} MB.`,
});

export const revisions = defineOperation({
  summary: "List the indexed repositories and their revisions",
  description: "Each indexed revision, newest first, with its names and the stages that are complete for it.",
  example: "--repo linux",
  positional: [],
  input: z.object({ repo: z.string().min(1).optional().describe("Only this repository"), ...pageFields(0) }),
  output: z.object({
    results: z.array(
      z.object({
        repo: z.string(),
        commit: z.string(),
        names: z.array(z.string()).describe("The tags and branches that led to it when it was last indexed"),
        date: z.string(),
        files: z.number().nullable().describe("null if its code is not indexed"),
        commits: z.number().nullable().describe("null if its history is not indexed"),
      }),
    ),
    ...pageEndFields,
    notes: z.array(z.string()),
  }),
  render({ results }, style) {
    const lines = results.map(({ repo, commit, names, date, files, commits }) => {
      const stages = [
        files === null ? "no code" : counted(files, "file"),
        commits === null ? "no history" : counted(commits, "commit"),
      ];
      const extent = style.faint(`(${stages.join(", ")})`);
      return [repo, style.location(commit.slice(0, 12)), date.slice(0, 10), ...names, extent].join(" ");
    });
    return lines.join("\n") || "Nothing is indexed yet. Run `faultline index REPO`.";
  },
});
