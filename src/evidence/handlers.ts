import type { QueryName } from "../contract/queries.js";
import type { Handler } from "./context.js";

/** Each handler is loaded when first asked, so that a command pays only for its own. */
export const handlers: { [Name in QueryName]: () => Promise<Handler<Name>> } = {
  def: async () => (await import("./symbols/def.js")).def,
  callers: async () => (await import("./symbols/call-lists.js")).callers,
  callees: async () => (await import("./symbols/call-lists.js")).callees,
  refs: async () => (await import("./symbols/refs.js")).refs,
  "call-paths": async () => (await import("./symbols/call-paths.js")).callPaths,
  outline: async () => (await import("./symbols/files.js")).outline,
  lines: async () => (await import("./symbols/files.js")).lines,
  at: async () => (await import("./symbols/files.js")).at,
  compare: async () => (await import("./symbols/compare.js")).compare,
  grep: async () => (await import("./search/grep.js")).grep,

  commits: async () => (await import("./history/commits.js")).commits,
  show: async () => (await import("./history/show.js")).show,
  history: async () => (await import("./history/line-queries.js")).history,
  blame: async () => (await import("./history/line-queries.js")).blame,
  similar: async () => (await import("./history/similar.js")).similar,
  quoting: async () => (await import("./history/quoting.js")).quoting,
  links: async () => (await import("./causes/links.js")).links,
  "missing-fixes": async () => (await import("./causes/missing-fixes.js")).missingFixes,
  introduced: async () => (await import("./causes/introduced.js")).introduced,
  "introduced-diff": async () => (await import("./causes/introduced.js")).introducedByDiff,

  parse: async () => (await import("./triage/parse.js")).parse,
  triage: async () => (await import("./triage/triage.js")).triage,

  revisions: async () => (await import("./revisions.js")).revisions,
};
