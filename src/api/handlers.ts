import type { QueryName } from "../contract/queries.js";
import type { Handler } from "../evidence/context.js";

/** Each handler is imported on first use, so that a command loads only the code that it needs. */
export const handlers: { [Name in QueryName]: () => Promise<Handler<Name>> } = {
  def: async () => (await import("../evidence/symbols/def.js")).def,
  callers: async () => (await import("../evidence/symbols/call-lists.js")).callers,
  callees: async () => (await import("../evidence/symbols/call-lists.js")).callees,
  refs: async () => (await import("../evidence/symbols/refs.js")).refs,
  "call-paths": async () => (await import("../evidence/symbols/call-paths.js")).callPaths,
  "find-files": async () => (await import("../evidence/search/find-files.js")).findFiles,
  outline: async () => (await import("../evidence/symbols/files.js")).outline,
  lines: async () => (await import("../evidence/symbols/files.js")).lines,
  at: async () => (await import("../evidence/symbols/files.js")).at,
  compare: async () => (await import("../evidence/symbols/compare.js")).compare,
  grep: async () => (await import("../evidence/search/grep.js")).grep,

  commits: async () => (await import("../evidence/history/commits.js")).commits,
  show: async () => (await import("../evidence/history/show.js")).show,
  "show-file": async () => (await import("../evidence/history/show-file.js")).showFile,
  history: async () => (await import("../evidence/history/line-queries.js")).history,
  blame: async () => (await import("../evidence/history/line-queries.js")).blame,
  similar: async () => (await import("../evidence/history/similar.js")).similar,
  quoting: async () => (await import("../evidence/history/quoting.js")).quoting,
  links: async () => (await import("../evidence/causes/links.js")).links,
  "missing-fixes": async () => (await import("../evidence/stable/missing-fixes.js")).missingFixes,
  introduced: async () => (await import("../evidence/causes/introduced.js")).introduced,
  "introduced-diff": async () => (await import("../evidence/causes/introduced.js")).introducedByDiff,
  review: async () => (await import("../evidence/review/review.js")).review,

  parse: async () => (await import("../triage/parse.js")).parse,
  group: async () => (await import("../triage/group.js")).group,
  decode: async () => (await import("../triage/decode.js")).decode,
  triage: async () => (await import("../triage/triage.js")).triage,

  revisions: async () => (await import("../evidence/revisions.js")).revisions,
};
