import type { z } from "zod";
import type { RemoteRequest } from "./operation.js";
import { introduced, introducedByDiff, links } from "./operations/causes.js";
import { decode, parse, triage } from "./operations/crash.js";
import { at, compare, lines, outline } from "./operations/files.js";
import { findFiles, showFile } from "./operations/find-files.js";
import { group } from "./operations/group.js";
import { blame, commits, history, quoting, show, similar } from "./operations/history.js";
import { revisions } from "./operations/indexing.js";
import { missingFixes } from "./operations/missing-fixes.js";
import { review } from "./operations/review.js";
import { grep } from "./operations/search.js";
import { callees, callers, callPaths, def, refs } from "./operations/symbols.js";

/** The operations that only read, by the name of their command, route and tool. */
export const queries = {
  def,
  callers,
  callees,
  refs,
  "call-paths": callPaths,
  "find-files": findFiles,
  outline,
  lines,
  at,
  compare,
  grep,

  commits,
  show,
  "show-file": showFile,
  similar,
  history,
  blame,
  quoting,
  links,
  "missing-fixes": missingFixes,
  introduced,
  "introduced-diff": introducedByDiff,
  review,

  parse,
  decode,
  triage,
  group,

  revisions,
};

/** Whether a query is about the code, and so can be asked with a patch laid over it. */
export const takesPatch = (name: QueryName): boolean => "patch" in queries[name].input.shape;

export type QueryName = keyof typeof queries;
/** A query's input as a caller writes it, before defaults are applied. */
export type QueryRequest<Name extends QueryName> = RemoteRequest<(typeof queries)[Name]>;
/** A query's input as its handler receives it, with defaults applied. */
export type QueryInput<Name extends QueryName> = z.output<(typeof queries)[Name]["input"]>;
export type QueryOutput<Name extends QueryName> = z.output<(typeof queries)[Name]["output"]>;
