/** The tokens of a file or a macro body, without comments, directives and annotations. */
export class Tokens {
  /** One character for each token: see `token-codes.ts`. */
  codes = "";
  readonly text: string;
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly lines: number[] = [];
  /** For a token that follows annotations on an earlier line, the line of the first of them. */
  readonly leadLines = new Map<number, number>();
  /** The tokens that follow a `weak` annotation. */
  readonly weak: number[] = [];
  /** The offsets of each `asm` outside any function. */
  readonly assembly: { start: number; end: number; line: number }[] = [];
  private partners: number[] = [];

  constructor(text: string) {
    this.text = text;
  }

  name(token: number): string {
    return this.text.slice(this.starts[token], this.ends[token]);
  }

  line(token: number): number {
    return this.lines[token] ?? this.lines.at(-1) ?? 1;
  }

  /** Where a declaration that begins with this token begins. */
  firstLine(token: number): number {
    return this.leadLines.get(token) ?? this.line(token);
  }

  startsLine(token: number): boolean {
    const start = this.starts[token] ?? 0;
    return start === 0 || this.text[start - 1] === "\n";
  }

  /** The source between two tokens, both left out. */
  between(before: number, after: number): string {
    return this.text.slice(this.ends[before], this.starts[after]);
  }

  /** The bracket that closes this one; any other token is its own end. */
  close(token: number): number {
    return this.partners[token] ?? token;
  }

  /** The first token with `code` in [from, end) that is in no bracket opened there, else `end`. */
  find(code: string, from: number, end: number): number {
    let token = from;
    while (token < end && this.codes[token] !== code) token = this.close(token) + 1;
    return Math.min(token, end);
  }

  /** The token ranges between a bracket's commas, each as [first, end). */
  items(open: number): [number, number][] {
    const close = this.close(open);
    const ranges: [number, number][] = [];
    for (let first = open + 1; first < close; ) {
      const end = this.find(",", first, close);
      ranges.push([first, end]);
      first = end + 1;
    }
    return ranges;
  }

  /** Takes the codes, and pairs the brackets. A bracket that never closes ends where layout suggests. */
  finish(codes: string): void {
    this.codes = codes;
    const partners = new Array<number>(codes.length);
    const open: number[] = [];
    for (let token = 0; token < codes.length; token++) {
      partners[token] = token;
      const code = codes[token];
      if (code === "(" || code === "[" || code === "{") {
        open.push(token);
      } else if (code === "}") {
        while (open.length > 0 && codes[open[open.length - 1] as number] !== "{") open.pop();
        if (open.length > 0) partners[open.pop() as number] = token;
      } else if ((code === ")" || code === "]") && open.length > 0 && codes[open[open.length - 1] as number] !== "{") {
        partners[open.pop() as number] = token;
      }
    }
    let close = 0;
    for (const token of open) {
      if (codes[token] !== "{") continue;
      close = Math.max(close, token);
      while (close < codes.length - 1 && !(codes[close] === "}" && this.startsLine(close))) close++;
      partners[token] = close;
    }
    this.partners = partners;
  }
}
