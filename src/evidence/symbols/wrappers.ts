import type { Snapshot } from "../snapshot.js";
import { definitionsOf } from "./definitions.js";
import { memoize } from "./memo.js";

/* Macros that make an indirect call for their user, as in `CALL(ops->read, file)` or `CALL_OP(dev, read)`. */

const MAX_NESTED_MACROS = 4;
/** A wrapper that makes its call in assembly, or is defined outside the tree, can be recognized only by its name. */
const NAMED_AS_CALL = /(?:^|_)v?call\d?_*(?:#0$|_\w*#0$)/i;

/** Whether a macro calls the argument that a slot such as `CALL#0` stands for, itself or through further macros. */
export const callsArgument = memoize(5000, (snapshot, parameter) => followsToCall(snapshot, parameter, 0));

function followsToCall(snapshot: Snapshot, parameter: string, depth: number): boolean {
  const definitions = definitionsOf(snapshot, parameter.slice(0, parameter.indexOf("#")));
  const isMacro = definitions.some(({ kind }) => kind === "macro");
  if (!isMacro && definitions.length > 0) return false;
  if (!snapshot.code.references(`${parameter}(`).next().done) return true;
  if (NAMED_AS_CALL.test(parameter) && !/^_*call_/.test(parameter)) return true;
  const onward = isMacro && depth < MAX_NESTED_MACROS ? [...snapshot.code.references(parameter)] : [];
  return onward.some(({ link = "" }) => link.includes("#") && followsToCall(snapshot, link, depth + 1));
}

/** Where a macro calls the member that one of its arguments names. `parameter` is a slot such as `CALL_OP#1`. */
export const callsOfNamedMember = memoize(5000, (snapshot, parameter) =>
  [...snapshot.code.references(`${parameter}.(`)].filter(
    ({ kind, link = "" }) => kind === "indirect-call" || callsArgument(snapshot, link),
  ),
);
