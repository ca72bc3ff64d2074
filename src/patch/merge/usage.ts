// Finds what a run of C tokens declares and calls. It goes by syntax alone, since the types are not known.
import { isName } from "./source.js";

const STATEMENT_WORDS = new Set(
  "return else goto case default sizeof do if for while switch break continue".split(" "),
);
const [OPENING, CLOSING] = [new Set("([{"), new Set(")]}")];

const isWord = (token = ""): boolean => isName(token) && !STATEMENT_WORDS.has(token);

/** The parameters, variables and labels of a function. */
export function localsOf(tokens: string[]): Set<string> {
  const locals = new Set<string>();
  const body = tokens.indexOf("{");
  let [start, depth, declares] = [0, 0, false];
  for (const [at, token] of tokens.entries()) {
    const [previous = "", next = ""] = [tokens[at - 1], tokens[at + 1]];
    const isInitializer = (token === "{" && (previous === "=" || depth > 0)) || (token === "}" && depth > 0);
    const endsStatement = ";{}".includes(token) && !isInitializer;
    if (endsStatement || (token === "(" && previous === "for") || (at < body && "(,".includes(token))) {
      [start, depth, declares] = [at + 1, 0, false];
      continue;
    }
    depth = Math.max(0, depth + Number(OPENING.has(token)) - Number(CLOSING.has(token)));
    if (depth > 0 || !isWord(token)) continue;
    if (at === start && next === ":") {
      locals.add(token);
      start = at + 2;
    } else if (";,=[)".includes(next) && at > start) {
      const before = tokens.slice(start, at);
      const followsType = isWord(before[0]) && before.every((word) => word === "*" || isWord(word));
      const followsComma: boolean = declares && before.findLast((word) => word !== "*") === ",";
      if (followsType || followsComma) locals.add(token);
      declares ||= followsType;
    }
  }
  return locals;
}

/** How often each name occurs other than as a member or as a struct, union or enum tag. */
export function bareNames(tokens: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [at, token] of tokens.entries()) {
    if (isName(token) && !/^(\.|->|struct|union|enum)$/.test(tokens[at - 1] ?? ""))
      counts.set(token, (counts.get(token) ?? 0) + 1);
  }
  return counts;
}

/** For each function that is called or declared, its numbers of arguments. `Infinity` stands for `...`. */
export function aritiesOf(tokens: string[]): Map<string, Set<number>> {
  const arities = new Map<string, Set<number>>();
  const open: { name: string | undefined; at: number; commas: number }[] = [];
  for (const [at, token] of tokens.entries()) {
    const inner = open.at(-1);
    if (OPENING.has(token)) {
      const isCall = token === "(" && isWord(tokens[at - 1]) && !/^(\.|->)$/.test(tokens[at - 2] ?? "");
      open.push({ name: isCall ? tokens[at - 1] : undefined, at, commas: 0 });
    } else if (token === "," && inner) inner.commas++;
    else if (CLOSING.has(token) && open.pop() && inner?.name) {
      const isNone = at === inner.at + 1 || (at === inner.at + 2 && tokens[at - 1] === "void");
      const count = tokens[at - 1] === "." ? Number.POSITIVE_INFINITY : isNone ? 0 : inner.commas + 1;
      arities.set(inner.name, (arities.get(inner.name) ?? new Set<number>()).add(count));
    }
  }
  return arities;
}
