import type { Definition } from "../../contract/source-facts.js";
import { isSource } from "../../lab/review/policy.js";
import type { Bytes } from "../../parse/diff/bytes.js";
import { hasWholeComments, withoutComments } from "../../parse/source/comments.js";
import { type Extractor, languageOf } from "../../parse/source/extract.js";
import type { Range } from "./align.js";

const DIRECTIVE = /^[ \t]*#(?:.*\\\n)*.*/gm;
const TOKEN = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[^ \t\r\n]/g;

export const linesOf = (bytes: Bytes): Bytes[] => bytes.match(/[^\n]*\n|[^\n]+/g) ?? [];
export const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];
export const isName = (token = ""): boolean => /^[A-Za-z_]\w*$/.test(token);

/** Each token with the white space before it, and last the white space that ends the text. */
export function spacedTokensOf(text: string): string[] {
  const tokens = text.match(new RegExp(`[ \\t\\r\\n]*(?:${TOKEN.source})`, "gy")) ?? [];
  return [...tokens, text.slice(tokens.join("").length)];
}

/** A top-level definition, with its lines counted from 0. */
export interface Block extends Range, Pick<Definition, "name" | "kind" | "condition"> {}

/** One version of a file, as the merge sees it. */
export class Source {
  readonly isC: boolean;
  readonly lines: Bytes[];
  /** Each line without its comments and trailing white space. */
  readonly code: string[];
  #keys: string[] | undefined;
  #definitions: Definition[] | undefined;
  #blocks: Block[] | undefined;

  constructor(
    readonly path: string,
    readonly bytes: Bytes,
    private readonly extract: Extractor,
  ) {
    this.isC = isSource(path);
    this.lines = linesOf(bytes);
    const code = (this.isC ? withoutComments(bytes) : bytes).split("\n");
    this.code = this.lines.map((_, at) => (code[at] ?? "").trimEnd());
  }

  /** Each line in the form used for comparison. In C, white space does not count. */
  get keys(): string[] {
    this.#keys ??= this.lines.map((line) => (this.isC ? tokensOf(line).join(" ") : line.replace(/\r?\n$/, "")));
    return this.#keys;
  }

  get whole(): Range {
    return { start: 0, end: this.lines.length };
  }

  part(range: Range): Source {
    const isWhole = range.end - range.start === this.lines.length;
    return isWhole ? this : new Source(this.path, this.lines.slice(range.start, range.end).join(""), this.extract);
  }

  get definitions(): Definition[] {
    this.#definitions ??= this.extract(this.bytes, languageOf(this.path)).definitions;
    return this.#definitions;
  }

  get blocks(): Block[] {
    if (this.#blocks) return this.#blocks;
    const blocks: Block[] = [];
    const outermostFirst = this.definitions.toSorted((a, b) => a.startLine - b.startLine || b.endLine - a.endLine);
    for (const { name, kind, condition, startLine, endLine } of outermostFirst) {
      if (startLine > (blocks.at(-1)?.end ?? 0))
        blocks.push({ name, kind, condition, start: startLine - 1, end: endLine });
    }
    this.#blocks = blocks;
    return blocks;
  }

  /** The block that contains all of these lines. An empty range just before or after a block is not in it. */
  blockAround({ start, end }: Range): Block | undefined {
    return this.blocks.find(
      (block) => block.start <= start && end <= block.end && start < block.end && end > block.start,
    );
  }

  tokens({ start, end }: Range = this.whole): string[] {
    return this.code.slice(start, end).flatMap(tokensOf);
  }

  /** As `tokens`, without the preprocessor's lines. */
  statements(range: Range): string[] {
    return tokensOf(this.code.slice(range.start, range.end).join("\n").replace(DIRECTIVE, ""));
  }

  /** The brackets that are open before a line, and whether a statement or an item may start there. */
  nesting(line: number): string {
    const block = this.blockAround({ start: line, end: line });
    const start = block?.start ?? this.blocks.findLast(({ end }) => end <= line)?.end ?? 0;
    const tokens = this.statements({ start, end: line });
    const open: string[] = [];
    for (const token of tokens) {
      if ("({[".includes(token)) open.push(token);
      else if (")}]".includes(token)) open.pop();
    }
    // Between definitions, macros end without a semicolon, and a brace may be that of `extern "C"`.
    if (!block) return open.filter((bracket) => bracket !== "{").join("");
    return open.join("") + (";{}:,".includes(tokens.at(-1) ?? "") ? "" : " unfinished");
  }

  hasCode({ start, end }: Range): boolean {
    return this.code.slice(start, end).some(Boolean);
  }

  /** Whether these lines close every bracket, comment and `#if` that they open, and no other. */
  isBalanced(range: Range): boolean {
    if (!this.isC) return true;
    const text = this.lines.slice(range.start, range.end).join("");
    const conditionals = this.code.slice(range.start, range.end).map((line) => /^\s*#\s*(if|el|endif)/.exec(line)?.[1]);
    return (
      nests(this.tokens(range), ["(", "{", "["], [")", "}", "]"]) &&
      nests(
        conditionals.flatMap((word) => (word === "el" ? ["endif", "if"] : (word ?? []))),
        ["if"],
        ["endif"],
      ) &&
      hasWholeComments(text)
    );
  }
}

function nests(tokens: string[], opening: string[], closing: string[]): boolean {
  let depth = 0;
  for (const token of tokens) {
    depth += Number(opening.includes(token)) - Number(closing.includes(token));
    if (depth < 0) return false;
  }
  return depth === 0;
}
