import { CallerError } from "../../contract/errors.js";
import { ANY, type CharacterSet, NAMED_CLASSES, PERL_CLASSES, single } from "./character-set.js";

/** A pattern's syntax tree. Captures and greediness are left out, since they do not affect whether a line matches. */
export type PatternNode =
  | { type: "set"; set: CharacterSet; foldCase: boolean }
  | { type: "assertion"; at: "start" | "end" | "boundary" | "non-boundary" }
  | { type: "sequence"; items: PatternNode[] }
  | { type: "choice"; options: PatternNode[] }
  | { type: "repeat"; item: PatternNode; min: number; max: number };

const MOST_REPEATS = 1000;
const DEEPEST_GROUP = 100;

/** The most copies of any one atom that RE2 would compile. */
function copiesIn(node: PatternNode): number {
  if (node.type === "sequence") return Math.max(1, ...node.items.map(copiesIn));
  if (node.type === "choice") return Math.max(1, ...node.options.map(copiesIn));
  if (node.type !== "repeat") return 1;
  return Math.max(1, Number.isFinite(node.max) ? node.max : node.min) * copiesIn(node.item);
}
const ASSERTIONS = { A: "start", z: "end", b: "boundary", B: "non-boundary" } as const;
const CONTROLS: Record<string, number> = { a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 };

/** Parses RE2 syntax. re2js keeps its own syntax tree private, and its errors do not say where. */
export function parsePattern(source: string, foldCase: boolean): PatternNode {
  return new Parser(source, foldCase).pattern();
}

class Parser {
  readonly #source: string;
  #at = 0;
  #foldCase: boolean;

  constructor(source: string, foldCase: boolean) {
    this.#source = source;
    this.#foldCase = foldCase;
  }

  pattern(): PatternNode {
    const node = this.#choice(0);
    if (this.#at < this.#source.length)
      throw this.#fault(this.#at, "a ) closes nothing", "Write \\) for the character.");
    return node;
  }

  /** Consumes the text if it comes next. `expected` must be sticky. */
  #take(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.#at;
    const match = expected.exec(this.#source);
    if (match) this.#at = expected.lastIndex;
    return match;
  }

  #choice(depth: number): PatternNode {
    const options: PatternNode[] = [];
    do {
      const items: PatternNode[] = [];
      while (this.#at < this.#source.length && !this.#take(/(?=[|)])/y)) {
        const atoms = this.#atoms(depth);
        const last = atoms.pop();
        if (last) items.push(...atoms, this.#repeated(last));
      }
      options.push({ type: "sequence", items });
    } while (this.#take(/\|/y));
    return options.length === 1 && options[0] ? options[0] : { type: "choice", options };
  }

  #repeated(item: PatternNode): PatternNode {
    const start = this.#at;
    const [, sign, low, comma, high] = this.#take(/(?:([*+?])|\{(\d+)(,)?(\d+)?\})\??/y) ?? [];
    if (!sign && !low) return item;
    const min = sign ? Number(sign === "+") : Number(low);
    const bounded = sign ? sign === "?" : !comma || high !== undefined;
    const max = bounded ? Number(sign ? 1 : (high ?? low)) : Number.POSITIVE_INFINITY;
    if (min > max || (bounded ? max : min) > MOST_REPEATS) {
      throw this.#fault(start, "a count is out of range", `Give {low,high} with low ≤ high ≤ ${MOST_REPEATS}.`);
    }
    const repeat: PatternNode = { type: "repeat", item, min, max };
    if (copiesIn(repeat) > MOST_REPEATS) {
      throw this.#fault(start, `nested counts multiply to over ${MOST_REPEATS}`, "Lower one, or use * or +.");
    }
    return repeat;
  }

  /** Parses one atom. Returns none for a change of flags, and several for `\Q…\E`. */
  #atoms(depth: number): PatternNode[] {
    const start = this.#at;
    const repetition = this.#take(/[*+?]|\{\d+(?:,\d*)?\}/y)?.[0];
    if (repetition)
      throw this.#fault(start, `${repetition} has nothing to repeat`, `Write \\${repetition} for the text itself.`);
    if (this.#take(/\(/y)) return this.#group(start, depth);
    if (this.#take(/\^/y)) return [{ type: "assertion", at: "start" }];
    if (this.#take(/\$/y)) return [{ type: "assertion", at: "end" }];
    const assertion = this.#take(/\\([AzbB])/y)?.[1];
    if (assertion) return [{ type: "assertion", at: ASSERTIONS[assertion as keyof typeof ASSERTIONS] }];

    const foldCase = this.#foldCase;
    const quoted = this.#take(/\\Q(.*?)(?:\\E|$)/sy)?.[1];
    if (quoted !== undefined)
      return [...quoted].map((text) => ({ type: "set", set: single(text.codePointAt(0) ?? 0), foldCase }));
    if (this.#take(/\./y)) return [{ type: "set", set: ANY, foldCase: false }];
    const set = this.#take(/\[/y) ? this.#bracket(start) : (this.#namedSet() ?? single(this.#character()));
    return [{ type: "set", set, foldCase }];
  }

  #group(start: number, depth: number): PatternNode[] {
    if (depth >= DEEPEST_GROUP) throw this.#fault(start, `groups nest more than ${DEEPEST_GROUP} deep`, "Simplify it.");
    const outside = this.#foldCase;
    const [, on = "", off = "", end] = this.#take(/\?([imsU]*)(?:-([imsU]+))?([:)])|\?P?<\w+>/y) ?? [];
    if (on.includes("i") || off.includes("i")) this.#foldCase = !off.includes("i");
    if (end === ")") return [];
    if (this.#at === start + 1 && this.#take(/\?/y)) {
      throw this.#fault(start, "this kind of group is not RE2 syntax", "Do without look-ahead and look-behind.");
    }
    const inner = this.#choice(depth + 1);
    if (!this.#take(/\)/y))
      throw this.#fault(start, "a ( is never closed", "Close it, or write \\( for the character.");
    this.#foldCase = outside;
    return [inner];
  }

  #bracket(start: number): CharacterSet {
    const set: CharacterSet = { negated: Boolean(this.#take(/\^/y)), ranges: [], parts: [] };
    do {
      if (this.#at >= this.#source.length)
        throw this.#fault(start, "a [ is never closed", "Close it, or write \\[ for the character.");
      const itemStart = this.#at;
      const named = this.#posixClass() ?? this.#namedSet();
      if (named) {
        set.parts.push(named);
        continue;
      }
      const low = this.#character();
      const high = this.#take(/-(?=[^\]])/y) ? this.#character() : low;
      if (high < low) throw this.#fault(itemStart, "a range runs backwards", "Put its lower end first.");
      set.ranges.push([low, high]);
    } while (!this.#take(/\]/y));
    return set;
  }

  #posixClass(): CharacterSet | undefined {
    const start = this.#at;
    const [, negation, name] = this.#take(/\[:(\^?)(\w+):\]/y) ?? [];
    if (name === undefined) return undefined;
    const set = NAMED_CLASSES.get(name);
    if (!set)
      throw this.#fault(start, `there is no class [:${name}:]`, `Use one of ${[...NAMED_CLASSES.keys()].join(", ")}.`);
    return { ...set, negated: negation === "^" };
  }

  #namedSet(): CharacterSet | undefined {
    const start = this.#at;
    const letter = this.#take(/\\([dsw])/iy)?.[1];
    const perl = PERL_CLASSES.get(letter?.toLowerCase() ?? "");
    if (letter && perl) return { ...perl, negated: letter < "a" };

    const [, sign, short, negation, long] = this.#take(/\\([pP])(?:(\w)|\{(\^?)(\w+)\})/y) ?? [];
    const name = short ?? long;
    if (!name) return undefined;
    const property = name.length <= 2 || name === "Any" ? name : `Script=${name}`;
    try {
      new RegExp(`\\p{${property}}`, "u");
    } catch {
      throw this.#fault(start, `Unicode has no class ${name}`, "Name a category such as Lu or a script such as Greek.");
    }
    return { negated: (sign === "P") !== (negation === "^"), ranges: [], parts: [], property };
  }

  #character(): number {
    const start = this.#at;
    const [, plain, escaped] = this.#take(/([^\\])|\\([ -/:-@[-`{-~])/uy) ?? [];
    const literal = (plain ?? escaped)?.codePointAt(0) ?? CONTROLS[this.#take(/\\([afnrtv])/y)?.[1] ?? ""];
    if (literal !== undefined) return literal;
    const [, short, long, octal] =
      this.#take(/\\(?:x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\}|(0[0-7]{0,2}|[1-7][0-7]{1,2}))/y) ?? [];
    const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(short ?? long ?? "", 16);
    if (code <= 0x10ffff) return code;
    const text = this.#source.slice(start, start + 2);
    const remedy = /\d/.test(text) ? "RE2 has no back-references." : "Write \\\\ for a backslash.";
    throw this.#fault(start, `${text} is not an escape that RE2 knows`, remedy);
  }

  #fault(at: number, what: string, remedy: string): CallerError {
    const marked = `${this.#source.slice(Math.max(0, at - 30), at)}▶${this.#source.slice(at, at + 30)}`;
    return new CallerError("bad-pattern", `In the pattern, ${what}, at character ${at + 1}: ${marked}.`, remedy);
  }
}
