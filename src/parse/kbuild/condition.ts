/** Kconfig's three values, in its own order: n, m, y. */
export type Level = 0 | 1 | 2;
export const NO = 0;
export const MODULE = 1;
export const YES = 2;

export type Comparison = "=" | "!=" | "<" | "<=" | ">" | ">=";

/** A test on options, from a Kconfig file, a makefile or an `#if`. Names have no `CONFIG_`. */
export type Condition =
  | { kind: "option"; name: string }
  | { kind: "compare"; operator: Comparison; name: string; other: string }
  | { kind: "not"; part: Condition }
  | { kind: "all" | "any"; parts: Condition[] }
  /** A test of the compiler, or of anything else that is not an option. */
  | { kind: "unknown" };

/** Options as a `.config` gives them. One that is absent is n. */
export type Values = Pick<ReadonlyMap<string, string>, "get">;

export const ALWAYS: Condition = { kind: "all", parts: [] };
export const NEVER: Condition = { kind: "any", parts: [] };
export const UNKNOWN: Condition = { kind: "unknown" };

export const option = (name: string): Condition => ({ kind: "option", name });
export const not = (part: Condition): Condition => ({ kind: "not", part });
export const equals = (name: string, other: string): Condition => ({ kind: "compare", operator: "=", name, other });
export const isEnabled = (name: string): Condition => not(equals(name, "n"));

function join(kind: "all" | "any", conditions: Condition[]): Condition {
  const parts: Condition[] = [];
  // Not flatMap, which is several times slower, and this runs for every word of every makefile.
  for (const part of conditions) {
    if (part.kind === kind) parts.push(...part.parts);
    else parts.push(part);
  }
  return parts.length === 1 && parts[0] ? parts[0] : { kind, parts };
}
export const all = (...conditions: Condition[]): Condition => join("all", conditions);
export const any = (...conditions: Condition[]): Condition => join("any", conditions);

export const isLiteral = (word: string): boolean => /^(?:[ymn]|-?\d+|0x[\da-f]+|".*")$/i.test(word);

export const textOf = (word: string, values: Values): string => (isLiteral(word) ? word : (values.get(word) ?? "n"));

export function levelOf(word: string, values: Values): Level {
  const text = textOf(word, values);
  if (text === "y") return YES;
  return text === "m" ? MODULE : NO;
}

const ORDERS: Record<Comparison, (order: number) => boolean> = {
  "=": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

function order(left: string, right: string): number {
  const rank = (text: string): number => (/^[nmy]$/.test(text) ? "nmy".indexOf(text) : Number(text));
  return left === right ? 0 : rank(left) - rank(right);
}

/** The value of a condition under a config. Passing YES as `unknown` gives an upper bound, and NO a lower bound. */
export function evaluate(condition: Condition, values: Values, unknown: Level): Level {
  switch (condition.kind) {
    case "unknown":
      return unknown;
    case "option":
      return levelOf(condition.name, values);
    case "compare":
      return ORDERS[condition.operator](order(textOf(condition.name, values), textOf(condition.other, values)))
        ? YES
        : NO;
    case "not":
      return (YES - evaluate(condition.part, values, (YES - unknown) as Level)) as Level;
    case "all":
      return Math.min(YES, ...condition.parts.map((part) => evaluate(part, values, unknown))) as Level;
    case "any":
      return Math.max(NO, ...condition.parts.map((part) => evaluate(part, values, unknown))) as Level;
  }
}

export function optionsIn(condition: Condition): string[] {
  if (condition.kind === "unknown") return [];
  if (condition.kind === "not") return optionsIn(condition.part);
  if ("parts" in condition) return condition.parts.flatMap(optionsIn);
  return isLiteral(condition.name) ? [] : [condition.name];
}

/** The conjuncts of a condition. */
export const termsOf = (condition: Condition): Condition[] =>
  condition.kind === "all" ? condition.parts : [condition];

/** Prints a condition in Kconfig's syntax. */
export function describeCondition(condition: Condition): string {
  const nested = (part: Condition): string =>
    "parts" in part && part.parts.length > 1 ? `(${describeCondition(part)})` : describeCondition(part);
  switch (condition.kind) {
    case "unknown":
      return "(a test that is no option)";
    case "option":
      return condition.name;
    case "compare":
      return `${condition.name}${condition.operator}${condition.other}`;
    case "not": {
      const { part } = condition;
      if (part.kind !== "compare") return `!${nested(part)}`;
      return part.operator === "=" ? `${part.name}!=${part.other}` : `!(${describeCondition(part)})`;
    }
    case "all":
      return condition.parts.map(nested).join(" && ") || "y";
    case "any":
      return condition.parts.map(nested).join(" || ") || "n";
  }
}
