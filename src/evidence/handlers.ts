import type { QueryName } from "../contract/queries.js";
import type { Handler } from "./context.js";

/** Each handler is loaded when first asked, so that a command pays only for its own. */
export const handlers: { [Name in QueryName]?: () => Promise<Handler<Name>> } = {
  grep: async () => (await import("./search/grep.js")).grep,

  quoting: async () => (await import("./history/quoting.js")).quoting,

  revisions: async () => (await import("./revisions.js")).revisions,
};
