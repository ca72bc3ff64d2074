/** Bounds the work on one symbol, whose back references could otherwise loop or double its length at each step. */
const MOST_STEPS = 2000;

/**
 * A position in a mangled name. After a parse error it reads nothing more, so callers check `failed` only at the end.
 */
export class Cursor {
  at = 0;
  failed = false;
  readonly #symbol: string;
  #steps = 0;

  constructor(symbol: string) {
    this.#symbol = symbol;
  }

  /** Moves past what a sticky pattern matches here, if it does. */
  take(pattern: RegExp): string | undefined {
    this.failed ||= ++this.#steps > MOST_STEPS;
    if (this.failed) return undefined;
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.#symbol)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  expect(pattern: RegExp): string {
    const found = this.take(pattern);
    this.failed ||= found === undefined;
    return found ?? "";
  }

  characters(count: number): string {
    this.failed ||= this.at + count > this.#symbol.length;
    this.at += count;
    return this.#symbol.slice(this.at - count, this.at);
  }

  /** Reads items up to the E that ends a list. */
  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    while (this.take(/E/y) === undefined && !this.failed) items.push(read());
    return items;
  }
}
