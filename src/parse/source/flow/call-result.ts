import type { CallResult } from "../../../contract/call-details.js";
import { Code, isAmong } from "../c/token-codes.js";
import { isColon, wordAt } from "../cpp/syntax.js";
import type { Body } from "./body.js";

export interface ResultUse {
  result: CallResult;
  /** The variable or member that the result is first assigned to. */
  assignedTo?: string;
}

const HINTS = /^(un)?likely$|_(UN)?LIKELY$/;
const CHECKS = /^IS_ERR|^PTR_ERR_OR_ZERO$|WARN|BUG_ON|assert|ASSERT|VERIFY|CHECK|EXPECT/;
const COMPARES = /^([<>]=?|[=!]=|&&|\|\|)$/;
/** How many later mentions of a variable are examined before the result counts as merely assigned. */
const MAX_MENTIONS = 8;
const ENDS_OPERAND = `${Code.name}${Code.number})]`;

/** What is done with the result of the call whose parenthesis is at `open`. A variable is followed to its next uses. */
export function readResult(body: Body, open: number): ResultUse {
  const { result, target } = roleOf(body, body.startOfOperand(open - 1), body.tokens.close(open) + 1);
  if (!target) return { result };
  const [first, end] = target;
  const assignedTo = body.textOf(first, end);
  return { result: result === "assigned" ? laterUse(body, first, end, body.tokens.close(open)) : result, assignedTo };
}

/** The use of the value in [first, end). `target` is the range of what it is assigned to. */
function roleOf(body: Body, first: number, end: number): { result: CallResult; target?: [number, number] } {
  const { tokens } = body;
  const { codes } = tokens;
  for (;;) {
    const [before, after] = [first > body.first ? codes[first - 1] : undefined, codes[end]];
    if (after === Code.member || after === "[") return { result: "dereferenced" };
    if (before === "*" && !isAmong(codes[first - 2], ENDS_OPERAND)) return { result: "dereferenced" };
    const compares = [first - 1, end].some(
      (token) => codes[token] === Code.binary && COMPARES.test(tokens.name(token)),
    );
    if (compares || after === "?" || (before === Code.not && tokens.name(first - 1) === "!"))
      return { result: "checked" };
    if (before === Code.return) return { result: "returned" };
    const opener = before === ")" ? body.opener(first - 1) : body.opener(first);
    const heads = isAmong(codes[opener - 1], Code.conditional + Code.for + Code.name) && opener >= body.first;

    if (before === ")" && !heads) {
      if (body.textOf(opener, first) === "(void)") return { result: "ignored" };
      first = opener;
    } else if (before === "=" || before === Code.compoundAssignment) {
      const target: [number, number] = [body.startOfOperand(first - 2), first - 1];
      const whole = codes[end] === ")" ? roleOf(body, target[0], end).result : undefined;
      return { result: whole === "checked" || whole === "returned" ? whole : "assigned", target };
    } else if (isAmong(before, "(,") && isAmong(after, "),") && codes[opener] === "(") {
      const word = wordAt(tokens, opener - 1);
      if (codes[opener - 1] === Code.conditional || (heads && CHECKS.test(word))) return { result: "checked" };
      if (heads && !HINTS.test(word)) return { result: "passed" };
      [first, end] = [heads ? opener - 1 : opener, tokens.close(opener) + 1];
    } else {
      return { result: roleAsStatement(body, first, end) };
    }
  }
}

function roleAsStatement(body: Body, first: number, end: number): CallResult {
  const { codes } = body.tokens;
  const isLabelled =
    isColon(body.tokens, first - 1) && !/\?[^;{}]*$/.test(codes.slice(Math.max(0, first - 200), first));
  const starts = first === body.first || isLabelled || isAmong(codes[first - 1], `;{})${Code.bareKeyword}`);
  if (!starts || !isAmong(codes[end] ?? ";", ";{")) return "used";
  // The value of a macro, or of `({ ... })`, is that of its last expression.
  const isValue = (body.isMacro && first === body.first && end === body.end) || codes.startsWith(";})", end);
  return isValue ? "returned" : "ignored";
}

function laterUse(body: Body, first: number, end: number, from: number): CallResult {
  const { tokens } = body;
  const { codes } = tokens;
  const [name, length] = [body.textOf(first, end), end - first];
  let mentions = 0;
  /** Before any branch or jump, a reassignment overwrites the result. After one, it may be on another path. */
  let isSamePath = true;
  for (let token = from; token < body.end && mentions < MAX_MENTIONS; token++) {
    if (isAmong(codes[token], Code.bareKeyword + Code.goto + Code.case + Code.conditional)) isSamePath = false;
    if (codes[token] === Code.sizeof) token = tokens.close(token + 1);
    if (codes[token] !== codes[first] || codes[token - 1] === Code.member) continue;
    if (body.textOf(token, token + length) !== name) continue;
    mentions++;
    if (codes[token + length] === "=" && codes[token - 1] !== "*") {
      if (isSamePath) break;
      continue;
    }
    const { result } = roleOf(body, token, token + length);
    // `status.ok()` accesses a member with `.`, which is not a dereference.
    if (result === "dereferenced" && tokens.name(token + length) === ".") {
      if (roleOf(body, token, tokens.close(token + length + 2) + 1).result === "checked") return "checked";
    } else if (result === "checked" || result === "returned" || result === "dereferenced") {
      return result;
    }
  }
  return "assigned";
}
