import { type Slot, TRANSPARENT } from "./calling-conventions.js";
import { Phrase } from "./phrase.js";
import type { Scope } from "./scope.js";
import { nested } from "./scope.js";
import { readPhrase } from "./statements.js";
import { Code, shapePattern } from "./token-codes.js";
import type { Tokens } from "./tokens.js";

interface Table {
  name: string;
  /** The array dimensions that remain to be entered. */
  dimensions: number;
}

/** A name, perhaps cast, wrapped in a macro or with its address taken. */
const PLAIN_VALUE = shapePattern`^(?:\([^()]+\))?&?${Code.name}$|^${Code.name}\(&?${Code.name}\)$`;

/** Records which names an initializer puts in which members or array, and the calls among its values. */
export function readInitializer(
  scope: Scope,
  tokens: Tokens,
  open: number,
  type: string | undefined,
  table?: Table,
  member?: Slot,
): void {
  const close = tokens.close(open);
  const nextName = tokens.codes.indexOf(Code.name, open);
  if (nextName < 0 || nextName > close) return;
  const isArray = table !== undefined && table.dimensions > 0;

  let position = 0;
  for (let first = open + 1; first < close; position++) {
    const end = tokens.find(",", first, close);
    const { value, designated } = readDesignator(scope, tokens, first, end, type);
    first = end + 1;
    if (tokens.codes[value] === "{") {
      nested(scope.file, () => {
        if (designated) {
          const memberType = designated.owner && designated.owner + designated.slot;
          readInitializer(scope, tokens, value, memberType, undefined, designated);
        } else if (isArray) {
          readInitializer(scope, tokens, value, type, { name: table.name, dimensions: table.dimensions - 1 });
        } else {
          readInitializer(scope, tokens, value, member && type);
        }
      });
      continue;
    }
    const shape = tokens.codes.slice(value, end);
    if (!shape.includes(Code.name)) continue;
    const slot = designated ?? (isArray ? { slot: `${table.name}[]` } : (member ?? positional(type, position)));
    const name = plainName(tokens, value, end);
    const names = name === undefined && shape.includes("?") ? chosenNames(tokens, value, end) : [name];
    for (const token of names)
      if (slot && token !== undefined) scope.store(tokens.name(token), tokens.line(token), slot);
    if (name === undefined && /[(.]/.test(shape)) readPhrase(scope, Phrase.of(tokens, value, end));
  }
}

function plainName(tokens: Tokens, first: number, end: number): number | undefined {
  const shape = tokens.codes.slice(first, end);
  if (!PLAIN_VALUE.test(shape)) return undefined;
  if (shape.endsWith(Code.name)) return end - 1;
  return TRANSPARENT.test(tokens.name(first)) ? end - 2 : undefined;
}

/** A name that is a whole branch of a `?:`, perhaps cast or with its address taken. */
const CHOSEN_NAME = new RegExp(shapePattern`[?:](?:\([^()]+\))?&?${Code.name}(?=\)*(?::|$))`, "g");

/** Both names in `a ? f : g`, and those of further choices within it. */
function chosenNames(tokens: Tokens, first: number, end: number): number[] {
  return Array.from(
    tokens.codes.slice(first, end).matchAll(CHOSEN_NAME),
    (match) => first + match.index + match[0].length - 1,
  );
}

function positional(type: string | undefined, position: number): Slot | undefined {
  return type ? { slot: `@${position}`, owner: type } : undefined;
}

/** Reads `.a.b[2] =`, `[2] =` or the old `a:`, and gives the token after it. */
function readDesignator(
  scope: Scope,
  tokens: Tokens,
  first: number,
  end: number,
  type: string | undefined,
): { value: number; designated: Slot | undefined } {
  const { codes } = tokens;
  let designated: Slot | undefined;
  const enter = (member: number): void => {
    const owner = designated ? designated.owner && designated.owner + designated.slot : type;
    designated = { slot: `.${tokens.name(member)}`, owner };
    scope.refer(designated.slot, "write", tokens.line(member), owner);
  };

  let token = first;
  if (codes[token] === Code.name && codes[token + 1] === ":") {
    enter(token);
    return { value: token + 2, designated };
  }
  while (token < end && (codes[token] === Code.member || codes[token] === "[")) {
    if (codes[token] === Code.member && codes[token + 1] === Code.name) enter(token + 1);
    token = codes[token] === Code.member ? token + 2 : tokens.close(token) + 1;
  }
  return { value: codes[token] === "=" ? token + 1 : token, designated };
}
