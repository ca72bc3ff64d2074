import type { Place, ShapeParser } from "./grammar.js";
import { NONE, type Reading, readTree } from "./reading.js";
import type { Tokens } from "./tokens.js";

/** One declaration or statement, with the contents of its braces left for a phrase of their own. */
export class Phrase {
  readonly tokens: Tokens;
  readonly shape: string;
  private readonly first: number;
  /** The token behind each character of the shape, where they are not simply consecutive. */
  private readonly picked: readonly number[] | undefined;

  private constructor(tokens: Tokens, shape: string, first: number, picked?: readonly number[]) {
    this.tokens = tokens;
    this.shape = shape;
    this.first = first;
    this.picked = picked;
  }

  /** The tokens in [first, end). */
  static of(tokens: Tokens, first: number, end: number): Phrase {
    const shape = tokens.codes.slice(first, end);
    if (!shape.includes("{")) return new Phrase(tokens, shape, first);
    const picked: number[] = [];
    for (let token = first; token < end; token++) {
      picked.push(token);
      if (tokens.codes[token] === "{") token = Math.max(token, tokens.close(token) - 1);
    }
    return Phrase.picking(tokens, picked);
  }

  private static picking(tokens: Tokens, picked: readonly number[]): Phrase {
    return new Phrase(tokens, picked.map((token) => tokens.codes[token]).join(""), picked[0] ?? 0, picked);
  }

  without(isLeftOut: (token: number) => boolean): Phrase {
    const all = Array.from(this.shape, (_, index) => this.token(index));
    return Phrase.picking(
      this.tokens,
      all.filter((token) => !isLeftOut(token)),
    );
  }

  token(index: number): number {
    return this.picked ? (this.picked[index] ?? this.first) : this.first + index;
  }

  name(index: number): string {
    return this.tokens.name(this.token(index));
  }

  optionalName(index: number): string | undefined {
    return index === NONE ? undefined : this.name(index);
  }

  line(index: number): number {
    return this.tokens.line(this.token(index));
  }
}

export type ShapeReader = (shape: string, place: Place) => Reading;

/** Longer phrases are generated tables or runaway brackets. */
const MAX_SHAPE_LENGTH = 20_000;
const SHAPES_PER_GENERATION = 30_000;

/**
 * Caches the parse of each shape (see `token-codes.ts`). Most statements of a large tree repeat an earlier shape, which
 * is what makes tree-sitter fast enough here. Two cache generations bound the memory and keep what is in use.
 */
export function createShapeReader(parse: ShapeParser): ShapeReader {
  const generations = (): { young: Map<string, Reading>; old: Map<string, Reading> } => ({
    young: new Map(),
    old: new Map(),
  });
  const caches = { file: generations(), block: generations(), record: generations() };
  const unreadable = readTree({ type: "ERROR", field: null, at: 0, children: [] }, true, "");

  return (shape, place) => {
    if (shape.length > MAX_SHAPE_LENGTH) return unreadable;
    const cache = caches[place];
    let reading = cache.young.get(shape);
    if (reading) return reading;
    reading = cache.old.get(shape);
    if (!reading) {
      const { root, failed } = parse(shape, place);
      reading = readTree(root, failed, shape);
    }
    if (cache.young.size === SHAPES_PER_GENERATION) {
      cache.old = cache.young;
      cache.young = new Map();
    }
    // A copy, because a slice would keep its whole file's codes alive.
    cache.young.set(Buffer.from(shape, "latin1").toString("latin1"), reading);
    return reading;
  };
}
