import { z } from "zod";
import { crash, decodedCrash, fromDecoded } from "../crash.js";
import { defineOperation } from "../operation.js";
import { answerFields, commitSummary, gitName, queryScopeFields } from "../scope.js";
import { renderCrashes, renderTriage } from "./crash-text.js";

export const reportField = z.string().describe("A crash report, or any log or mail that holds one");

const debugField = z
  .array(z.string().min(1))
  .optional()
  .describe(
    "The crashed build's vmlinux, modules or program, or a folder of them; an installed debug package is found anyway",
  );

/** The crash to work on, for `triage` and `fix`. */
export const crashFields = {
  report: reportField,
  crash: z.number().int().min(1).default(1).describe("Which of the report's crashes, from 1"),
  good: gitName.optional().describe("A revision without the bug; its commits are not suspects"),
  debug: debugField,
};

export const parse = defineOperation({
  summary: "Read the crashes in a log",
  description:
    "Finds every kernel or program crash in the text, and gives its kind, title and stacks. Logger prefixes, mail " +
    "quoting, wrapping and reversed or interleaved lines are undone. It needs no index.",
  example: "dmesg.txt",
  positional: ["report"],
  body: "report",
  input: z.object({ report: reportField }),
  output: z.object({ crashes: z.array(crash), notes: z.array(z.string()) }),
  render: ({ crashes }, style) => renderCrashes(crashes, style),
});

export const decode = defineOperation({
  summary: "Turn a crash's offsets into source lines, and name the member that faulted",
  description:
    "Gives each frame its file and line, with the inlined frames, and gives the faulting instruction. For a null " +
    "pointer it names the struct and the member. No line is ever taken from another build. It needs no index.",
  example: "oops.txt --debug vmlinux --debug drivers/net",
  positional: ["report"],
  body: "report",
  local: ["debug"],
  input: z.object({ report: reportField, debug: debugField }),
  output: z.object({ crashes: z.array(decodedCrash), notes: z.array(z.string()) }),
  render: ({ crashes }, style) => renderCrashes(crashes.map(fromDecoded), style),
});

/** The lowest probability at which a commit is called a strong suspect. */
export const STRONG_CHANCE = 0.7;

const ranked = {
  score: z.number().describe("Its chance of being right, from 0 to 1"),
  reasons: z.array(z.string()).describe("What raised its score, the weightiest first"),
};

const triageAnswer = z.object({
  crash: crash.describe("The crash that was triaged"),
  crashes: z.array(z.object({ number: z.number(), title: z.string() })).describe("Every crash in the report"),
  files: z.array(z.object({ path: z.string(), ...ranked })),
  functions: z.array(z.object({ name: z.string(), path: z.string(), line: z.number(), ...ranked })),
  commits: z
    .array(
      commitSummary.extend({
        ...ranked,
        strong: z.boolean().optional().describe("Its chance is 70% or more"),
      }),
    )
    .describe("Ancestors of the revision that may have caused it"),
  laterFixes: z
    .array(commitSummary.extend({ ...ranked, firstTag: z.string().nullable() }))
    .describe("Commits that the revision lacks and that may fix it"),
  heldFixes: z
    .array(commitSummary.extend({ firstTag: z.string().nullable() }))
    .default([])
    .describe("Commits of the revision that quote this very crash, so the build that crashed is probably older"),
  similarCrashes: z
    .array(commitSummary.extend({ shared: z.array(z.string()), changed: z.array(z.string()) }))
    .describe("Ancestors that quote a like trace, with the frames shared and the functions that they changed"),
  boundFrames: z
    .array(z.object({ stack: z.number(), frame: z.number(), name: z.string(), path: z.string(), line: z.number() }))
    .optional()
    .describe("The definition that each frame was bound to. `stack` and `frame` are places in `crash.stacks`, from 0"),
  missingFrames: z
    .array(z.object({ function: z.string(), reason: z.string() }))
    .describe("Frames that were bound to no definition in the tree"),
  tree: z.object({
    match: z.enum(["same", "different", "unknown"]).describe("The report's version against the revision's"),
    report: z.string().nullable(),
    revision: z.string().nullable(),
    linesOff: z.number().optional().describe("Frames whose line lies outside their function in this revision"),
  }),
  maintainers: z
    .array(z.object({ section: z.string(), people: z.array(z.string()), lists: z.array(z.string()) }))
    .describe("From MAINTAINERS, for the first file"),
  thin: z.boolean().describe("The evidence is too thin to trust the order; `notes` says why"),
  ...answerFields,
});
export type Triage = z.infer<typeof triageAnswer>;

export const triage = defineOperation({
  summary: "Rank the files, functions and commits behind a crash",
  description:
    "Reads a crash report and ranks where the fault is likely to be and which commit brought it, each with reasons, " +
    "and lists later commits that may already fix it. With no `rev`, the indexed tag that matches the report's " +
    "release is used. No model is called.",
  example: "oops.txt --good v6.1.80",
  positional: ["report"],
  body: "report",
  local: ["debug", "vmlinux"],
  input: z.object({
    ...crashFields,
    vmlinux: z.string().min(1).optional().describe("The same as one `debug`"),
    laterFixes: z.boolean().default(true).describe("Look for fixes among the commits that the revision lacks"),
    limit: z.number().int().min(0).default(10).describe("Results in each list; 0 for all"),
    ...queryScopeFields,
  }),
  output: triageAnswer,
  render: renderTriage,
});
